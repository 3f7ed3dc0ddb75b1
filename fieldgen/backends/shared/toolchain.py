"""Compiles and links with a cross compiler that takes GCC's options."""

import os
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from fieldgen.support.errors import BadInput, CheckFailed

STACK_GUARD = "__stack_chk_guard"
NO_CODE = 0x80  # in any of the memory maps, so a call of it is a fault


def stack_protection(guard: int) -> str:
    """What -fstack-protector expects of a firmware, for a linker script. The word at `guard` must never change."""
    places = {STACK_GUARD: guard, "__stack_chk_fail": NO_CODE, "__stack_chk_fail_local": NO_CODE}
    return "".join(f"PROVIDE({symbol} = {address:#x});\n" for symbol, address in places.items())


def run_compiler(program: Sequence[str], *arguments: str | Path) -> None:
    result = subprocess.run([*program, *arguments], capture_output=True, text=True, errors="replace")
    if result.returncode != 0:
        raise CheckFailed(f"{Path(program[0]).name} failed:\n{result.stderr.strip()}")


def is_clang(compiler: Sequence[str], macro: str, architecture: str) -> bool:
    """Otherwise it must be a GCC that predefines the architecture's macro."""
    command = [*compiler, "-dM", "-E", "-x", "c", os.devnull]
    macros = subprocess.run(command, capture_output=True, text=True, errors="replace").stdout.split()
    if "__clang__" not in macros and macro not in macros:
        raise BadInput(f"`{' '.join(compiler)}` is no GCC for {architecture}, and no clang; give --cc one of those")
    return "__clang__" in macros


def common_flags(flags: Sequence[str], *others: str) -> list[str]:
    """Those that all objects of an image must share: the machine's, and any that start as one of the `others`."""
    words, common = iter(flags), []
    for word in words:
        if word == "-target":
            common.append(f"--target={next(words, '')}")
        elif word == "-mllvm":
            next(words, None)
        elif word.startswith(("-m", "--target=", "-flto", "-fno-lto", *others)):
            common.append(word)
    return common


def aimed(clang: Sequence[str], triple: str) -> list[str]:
    """A target that the command names stays."""
    is_aimed = any(word.startswith(("--target", "-target")) for word in clang)
    return [*clang, *[f"--target={triple}"] * (not is_aimed)]


def lto_plugin(clang: Sequence[str], cpu: str | None = None) -> list[str]:
    """The flags with which GCC links what this command compiles, if that is LLVM's bitcode, for any `cpu` given."""
    if not any(word.startswith("-flto") for word in clang):
        return []
    resources = subprocess.run([*clang, "-print-resource-dir"], capture_output=True, text=True).stdout.strip()
    chosen = [f"-Wl,-plugin-opt=mcpu={cpu}"] if cpu else []
    return ["-fno-use-linker-plugin", f"-Wl,-plugin,{resources}/../../LLVMgold.so", *chosen]


class Gcc:
    """Builds in a scratch directory. A backend chooses the command, and lays out the image."""

    def __init__(
        self, scratch: Path, compiler: Sequence[str], *, linker: Sequence[str] = (), overriding: Sequence[str] = ()
    ) -> None:
        """The `overriding` flags end every command, so that they win over the user's."""
        self._scratch, self._overriding = scratch, overriding
        self._compiler, self._linker = compiler, linker or compiler

    def compile(self, source: Path, flags: Sequence[str] = ("-O2",)) -> Path:
        output = self._scratch / f"{source.name}.o"
        sections = ("-ffunction-sections", "-fdata-sections")
        self._invoke(self._compiler, "-ffreestanding", *sections, *flags, "-c", source.absolute(), "-o", output)
        return output

    def compile_all(self, sources: Iterable[Path], flags: Mapping[str, Sequence[str]]) -> list[Path]:
        """`flags` go by suffix, and files with any other are passed over."""
        compiled = [source for source in sources if source.suffix in flags]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(lambda source: self.compile(source, flags[source.suffix]), compiled))

    def assemble(self, name: str, text: str) -> Path:
        (source := self._scratch / f"{name}.S").write_text(text)
        return self.compile(source)

    def check_syntax(self, text: str, header: Path) -> None:
        (source := self._scratch / "check.c").write_text(text)
        self._invoke(self._compiler, "-ffreestanding", "-fsyntax-only", "-include", header.absolute(), source)

    def size(self, objects: Iterable[Path], symbols: Iterable[str]) -> int:
        """Of what the symbols need. It is given no addresses, so it may be more than the part's reach."""
        keep, output = "-Wl,--gc-sections" + "".join(f",-u,{symbol}" for symbol in symbols), self._scratch / "kept.o"
        self._invoke(self._linker, "-nostdlib", "-r", keep, *objects, "-lgcc", "-o", output)
        with output.open("rb") as file:
            return sum(s["sh_size"] for s in ELFFile(file).iter_sections() if s["sh_flags"] & SH_FLAGS.SHF_ALLOC)

    def _link(self, linker_script: str, objects: Iterable[Path], entry: str, others: Iterable[str]) -> Path:
        """An image of `entry`, the `others` and what they need, with no start-up code."""
        script, image = self._scratch / "image.ld", self._scratch / f"{entry}.elf"
        script.write_text(linker_script)
        keep = f"-Wl,--gc-sections,--entry={entry}" + "".join(f",--require-defined={s}" for s in (entry, *others))
        self._invoke(self._linker, "-nostdlib", "-T", script, keep, *objects, "-lgcc", "-o", image)
        return image

    def _invoke(self, program: Sequence[str], *arguments: str | Path) -> None:
        run_compiler(program, *arguments, *self._overriding)
