"""`fieldgen emit`."""

from pathlib import Path

from fieldgen import interface as fn
from fieldgen.backends.registry import TARGETS, find_target
from fieldgen.commands.console import print_table, progress, say
from fieldgen.directory import Changes
from fieldgen.errors import BadInput, CheckFailed
from fieldgen.generation import generate, security_warning
from fieldgen.manifest import FILE_NAME, Defaults, Manifest, digest, read_manifest
from fieldgen.project import Project, load_project
from fieldgen.sets import DEFAULT_SETS, ParameterSet, check_distinct, load_set


def emit(references: list[str], target_name: str | None, out: Path | None, *, check: bool, force: bool) -> None:
    project = load_project(Path()) or Project(None, None, None)
    target_name = target_name or project.target
    if target_name is None:
        raise BadInput(f"no target; give --target, or a target: line in fieldgen.yaml. Targets: {', '.join(TARGETS)}")
    target = find_target(target_name)
    out = out or project.out or Path("generated", target.name)
    if out.exists() and not out.is_dir():
        raise BadInput(f"{out} is not a directory; choose another with --out")
    previous = _previous_manifest(out, force)
    sets, defaults = _choose_sets(references or list(project.sets or ()), previous)
    for warning in filter(None, map(security_warning, sets)):
        say(f"warning: {warning}")

    manifest, files = generate(progress(sets, "Generating"), target, defaults)

    recorded = dict(previous.files) if previous else {}
    if previous:
        recorded[FILE_NAME] = digest((out / FILE_NAME).read_bytes())
        if previous.model_copy(update={"generator": manifest.generator}) == manifest:
            manifest = previous  # a new version that changes no code changes no file
    files[FILE_NAME] = (out / FILE_NAME).read_bytes() if manifest is previous else manifest.text().encode()
    changes = Changes.between(out, recorded, files)
    if check:
        _report_differences(changes)
        return
    if changes.precious and not force:
        raise BadInput(
            f"these files in {out} were edited by hand, or are not fieldgen's: {', '.join(changes.precious)}. "
            "Nothing was written. Move them away, or give --force to lose their content."
        )
    changes.apply()
    _print_costs(manifest)
    say(f"{out}: {len(changes.written)} of {len(files)} files written, {len(changes.removed)} removed.")


def _previous_manifest(out: Path, force: bool) -> Manifest | None:
    try:
        return read_manifest(out) if (out / FILE_NAME).exists() else None
    except BadInput:
        if force:
            return None
        raise


def _choose_sets(references: list[str], previous: Manifest | None) -> tuple[list[ParameterSet], Defaults]:
    recorded = previous.defaults.sets if previous else None
    loaded = [load_set(reference) for reference in references or recorded or DEFAULT_SETS]
    check_distinct(loaded)
    sets = {parameters.name: parameters for parameters in loaded}
    by_default = not references or list(sets) == recorded
    return list(sets.values()), Defaults(sets=list(sets) if by_default else None, operations=["field"])


def _report_differences(changes: Changes) -> None:
    out = changes.directory
    lines = [f"{out / name}: {'differs' if (out / name).exists() else 'is missing'}" for name in changes.written]
    lines += [f"{out / name}: is no longer generated" for name in changes.removed]
    if lines:
        raise CheckFailed("\n  ".join([f"{out} is not what `fieldgen emit` would write:", *lines]))
    say(f"{out} is up to date.")


def _print_costs(manifest: Manifest) -> None:
    for entry in manifest.sets:
        routines = ((function.name, entry.routines[function.name]) for function in fn.PUBLIC)
        print_table(
            f"{entry.name} on {manifest.target}: {entry.reduction}",
            ("function", ">cycles", ">bytes", ">stack"),
            ((name, routine.cycles, routine.size, routine.stack) for name, routine in routines),
        )
