"""This computer's C compiler."""

import os
import shlex
import shutil

from fieldgen.support.errors import MissingProgram

GET_COMPILER = "Install GCC or Clang (on Debian: `apt-get install gcc libc6-dev`), or name one in CC."


def host_compiler() -> list[str]:
    compiler = shlex.split(os.environ.get("CC", "")) or ["cc"]
    if shutil.which(compiler[0]) is None:
        raise MissingProgram(f"This needs a C compiler for this computer; {compiler[0]} is not there. {GET_COMPILER}")
    return compiler
