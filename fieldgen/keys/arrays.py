"""Keys as C arrays. The first comment says what they are."""

import re

from fieldgen.keys.key import Key, KeyKind, kinds
from fieldgen.sets import ParameterSet, is_bundled, load_set
from fieldgen.support.errors import BadInput
from fieldgen.support.rendering import c_words, render

VERSION = 1

_LABEL = re.compile(r"fieldgen-key[\s*/]+version=(\d{1,9})[\s*/]+set=(\w+)[\s*/]+kind=(\w+)")
_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
# It takes in attributes such as PROGMEM, and initialisers that are refused later, so that no half escapes its check.
_ARRAY = re.compile(r"_(secret|public)\s*\[[^\[\]]*\][^=;{}\[]*=\s*(?:\{([^{}]*)\}|[\"{])")
_BYTE = re.compile(r"(0[xX][0-9a-fA-F]{1,2}|0|[1-9]\d{0,2})[uU]?")


def write_arrays(key: Key, name: str, *, is_header: bool) -> str:
    halves = {"secret": key.secret, "public": key.public}
    arrays = {
        f"{name}_{half}[{len(value)}]": c_words(int.from_bytes(value, "little"), len(value), 8)
        for half, value in halves.items()
        if value
    }
    return render("key.c", version=VERSION, key=key, arrays=arrays, is_header=is_header)


def read_arrays(text: str, parameters: ParameterSet | None, kind: KeyKind | None) -> Key:
    """Arrays whose names end in _secret and _public. Without the label, the caller must say what they are."""
    if label := _LABEL.search(text):
        version, name, stated = label.groups()
        if int(version) > VERSION:
            raise BadInput(f"its format, version {version}, is from a newer fieldgen; upgrade fieldgen")
        if not parameters and not is_bundled(name):
            raise BadInput(f"it is for {name}, which is not a bundled set; give its parameter file with --set")
        parameters = parameters or load_set(name)
        if parameters.name != name or kind not in (None, stated):
            raise BadInput(f"it says that it is a key of the kind {stated} for {name}; leave --set and --kind out")
        if not (kind := next((offered for offered in kinds(parameters) if offered == stated), None)):
            raise BadInput(f"it says that it is a key of the kind {stated}, which {name} does not have")
    found = _ARRAY.findall(_COMMENT.sub(" ", text))
    halves = {half: _bytes(content) for half, content in found}
    if not halves or len(halves) < len(found):
        raise BadInput("it should define one array whose name ends in _secret, one that ends in _public, or both")
    if not parameters:
        raise BadInput("it does not say which curve it is for; give --set")
    return Key.checked(parameters, kind or only_kind(parameters), halves.get("public"), halves.get("secret"))


def only_kind(parameters: ParameterSet) -> KeyKind:
    match kinds(parameters):
        case [kind]:
            return kind
        case []:
            raise BadInput(f"{parameters.name} has no curve that keys are made for")
        case several:
            raise BadInput(f"{parameters.name} has several kinds of key; give --kind {' or --kind '.join(several)}")


def _bytes(content: str) -> bytes:
    numbers = [_BYTE.fullmatch(item.strip()) for item in content.strip().removesuffix(",").split(",")]
    if not all(number and int(number[1], 0) < 256 for number in numbers):
        raise BadInput("an array holds something other than bytes in hexadecimal or decimal")
    return bytes(int(number[1], 0) for number in numbers if number)
