"""Where fieldgen finds its own data, and where it keeps what it builds."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]

# A wheel carries the checkout's top-level data directories inside the package.
_DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

TEMPLATES = _PACKAGE / "templates"
PARAMS = _DATA / "params"
RUNTIME = _DATA / "runtime-c"


def cache_directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fieldgen"
