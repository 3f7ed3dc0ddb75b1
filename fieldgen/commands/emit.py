"""`fieldgen emit`."""

from pathlib import Path

from fieldgen.backends.registry import target_of
from fieldgen.commands.console import print_table, progress, say
from fieldgen.commands.emitted import warn_of_strays
from fieldgen.commands.options import choose_target, make_request
from fieldgen.emitter.configuration import LEVELS
from fieldgen.emitter.directory import Changes, locked, writing
from fieldgen.emitter.generation import generate
from fieldgen.interface.functions import Function, bare
from fieldgen.interface.manifest import FILE_NAME, Manifest, SetEntry, digest, read_manifest
from fieldgen.interface.project import Options, load_project
from fieldgen.support.errors import BadInput, CheckFailed

_MOST_OF_THE_RAM = 7 / 8


def emit(options: Options) -> None:
    _, manifest = update_directory(options)
    if not options.check:
        _print_costs(manifest)
        _print_fit(manifest)
        _warn_of_deep_stacks(manifest)


def update_directory(flags: Options) -> tuple[Path, Manifest]:
    """Returns the directory, and its manifest."""
    project = load_project(Path())
    options, target = flags.over(project), choose_target(flags, project)
    out = options.out or Path("generated", target.name)
    if out.exists() and not out.is_dir():
        raise BadInput(f"{out} is not a directory; choose another with --out")
    with locked(out):
        request = make_request(options, target, out, _previous_manifest(out, options.force))
    with options.blame():
        manifest, files = generate(request, progress)

    with locked(out) if options.check else writing(out):
        previous = _previous_manifest(out, options.force)  # again, since another run may have written meanwhile
        changes = _changes(out, previous, manifest, files)
        if options.check:
            _report_differences(changes)
            return out, manifest
        if changes.precious and not options.force:
            doubt = (
                "were edited by hand, or are not fieldgen's" if previous else f"differ, and no {FILE_NAME} lists them"
            )
            raise BadInput(
                f"these files in {out} {doubt}: {', '.join(changes.precious)}. "
                "Nothing was written. Move them away, or give --force to lose their content."
            )
        changes.apply()
    say(f"{out}: {len(changes.written)} of {len(files) + 1} files written.")
    if changes.removed:
        say(f"Removed, as they are no longer generated: {', '.join(changes.removed)}")
    return out, manifest


def _changes(out: Path, previous: Manifest | None, manifest: Manifest, files: dict[str, bytes]) -> Changes:
    wanted, recorded = files | {FILE_NAME: manifest.text().encode()}, {}
    if previous:
        stored = (out / FILE_NAME).read_bytes()
        recorded = previous.files | {FILE_NAME: digest(stored)}
        if _says_the_same(previous, manifest):
            wanted[FILE_NAME] = stored
    warn_of_strays(out, {*recorded, *wanted})
    return Changes.between(out, recorded, wanted)


def _says_the_same(previous: Manifest, manifest: Manifest) -> bool:
    """A new version, or an --only, that changes no code changes no file."""
    defaults = previous.defaults.model_copy(update={"operations": manifest.defaults.operations})
    aside = {"version": manifest.version, "generator": manifest.generator, "defaults": defaults, "fit": manifest.fit}
    return previous.model_copy(update=aside) == manifest


def _previous_manifest(out: Path, force: bool) -> Manifest | None:
    try:
        return read_manifest(out) if (out / FILE_NAME).exists() else None
    except BadInput:
        if force:
            return None
        raise


def _report_differences(changes: Changes) -> None:
    out = changes.directory
    lines = [f"{out / name}: {'differs' if (out / name).exists() else 'is missing'}" for name in changes.written]
    lines += [f"{out / name}: is no longer generated" for name in changes.removed]
    if lines:
        raise CheckFailed("\n  ".join([f"{out} is not what `fieldgen emit` would write:", *lines]))
    say(f"{out} is up to date.")


def _warn_of_deep_stacks(manifest: Manifest) -> None:
    """No linker notices these, and the firmware needs some RAM too."""
    if not (part := target_of(manifest).capacity):
        return
    advice = "; try --optimize size" if manifest.optimize == "speed" else ""
    if manifest.fit:
        advice = "; try --max-stack"
    for entry in manifest.sets:
        stacks = {f.name: entry.routines[f.name].stack for f in entry.storage.functions if entry.routines}
        stacks |= entry.curve.stack if entry.curve else {}
        if deep := [name for name, stack in stacks.items() if stack > part.ram * _MOST_OF_THE_RAM]:
            say(
                f"warning: the {part.part} has {part.ram:,} bytes of RAM, and in {entry.name} "
                f"{', '.join(deep)} may take up to {max(stacks.values()):,} of stack{advice}"
            )


def _size(entry: SetEntry, function: Function) -> int:
    return sum(entry.routines[form.name].size for form in (function, bare(function)) if form.name in entry.routines)


def _print_fit(manifest: Manifest) -> None:
    if not (fit := manifest.fit):
        return
    level = f", with the C at {LEVELS[manifest.optimize]}" if manifest.has_runtime else ""
    print(f"Everything together takes at most {fit.flash:,} bytes of flash and {fit.stack:,} of stack{level}.")
    print(*(f"  {name}: {choices}" for name, choices in fit.choices.items()), sep="\n")
    if (part := target_of(manifest).capacity) and fit.flash > part.flash:
        say(f"warning: the {part.part} has only {part.flash:,} bytes for code; give --max-flash no more than that")


def _print_costs(manifest: Manifest) -> None:
    for entry in manifest.sets:
        if entry.routines:
            routines = ((function, entry.routines[function.name]) for function in entry.storage.functions)
            print_table(
                f"{entry.name} on {manifest.target}: {entry.reduction}",
                ("function", f">{target_of(manifest).cost_unit}", ">bytes", ">stack"),
                ((f.name, routine.cost, _size(entry, f), routine.stack) for f, routine in routines),
            )
        if entry.curve:
            print(f"{entry.name} also has {', '.join(entry.curve.operations)}, which `fieldgen bench` measures.\n")
    for cipher in manifest.ciphers:
        functions = ", ".join(function.name for function in cipher.functions)
        print(f"{cipher.name} has {functions}, on {cipher.methods['cipher']}; `fieldgen bench` measures them.\n")
    if manifest.longest_masked:
        print(f"Interrupts are masked for at most {manifest.longest_masked:,} cycles at a time.")
