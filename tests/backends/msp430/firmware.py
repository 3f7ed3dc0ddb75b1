"""Links C code with an emitted directory, as a strict firmware build would."""

from fieldgen.backends.msp430.chip import CHIPS
from fieldgen.backends.msp430.run.toolchain import Toolchain

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror"]


def build(directory, target, source, entry, scratch, level="-O2"):
    toolchain = Toolchain(CHIPS[target], scratch)
    (scratch / "user.c").write_text(source)
    objects = [toolchain.compile(path, ["-Wa,--fatal-warnings"]) for path in sorted(directory.glob("*.S"))]
    objects.append(toolchain.compile(scratch / "user.c", [level, *STRICT, f"-I{directory}"]))
    return toolchain.link(objects, entry)
