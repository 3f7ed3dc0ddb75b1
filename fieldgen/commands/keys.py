"""`fieldgen keys`."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from fieldgen.commands.console import say
from fieldgen.commands.options import weigh_security
from fieldgen.keys import asn1
from fieldgen.keys.arrays import only_kind, read_arrays, write_arrays
from fieldgen.keys.key import Key, KeyKind
from fieldgen.sets import load_set
from fieldgen.support.errors import BadInput
from fieldgen.support.saving import File, blamed_on, save
from fieldgen.support.yamlfile import excerpt

_LARGEST_FILE = 64 * 1024
_SUFFIXES = (".pem", ".key", ".pub", ".der", ".c", ".h")
_DER_SEQUENCE = b"\x30"


def new(reference: str, out: Path, public: Path | None, kind: KeyKind | None, name: str | None, force: bool) -> None:
    parameters = load_set(reference)
    key = Key.new(parameters, kind or only_kind(parameters))
    weigh_security(parameters)
    if public and public.resolve() == out.resolve():
        raise BadInput(f"{out} cannot hold the secret key and be the public file too; give two files")
    _save({out: key} | ({public: replace(key, secret=None)} if public else {}), name, force)


def convert(
    source: Path,
    out: Path,
    public_only: bool,
    reference: str | None,
    kind: KeyKind | None,
    name: str | None,
    force: bool,
) -> None:
    key = read_key(source, reference, kind)
    if out.exists() and out.samefile(source):
        raise BadInput(f"{out} is the file being read, and would be lost; give another")
    _save({out: replace(key, secret=None) if public_only else key}, name, force)


def read_key(path: Path, reference: str | None = None, kind: KeyKind | None = None) -> Key:
    """The content decides the format, whatever the file is called."""
    parameters = load_set(reference) if reference else None
    with path.open("rb") as file:
        content = file.read(_LARGEST_FILE + 1)
    text = content.decode("utf-8-sig", errors="replace")
    try:
        if not text.strip():
            raise BadInput("it is empty")
        if len(content) > _LARGEST_FILE:
            raise BadInput(f"it is over {_LARGEST_FILE // 1024} KiB, which no key is")
        if b"\0" in content and not content.startswith(_DER_SEQUENCE):
            raise BadInput("it is neither DER nor UTF-8 text; if it is UTF-16, save it as UTF-8")
        if "-----BEGIN" in text:
            key = asn1.read_pem(text, parameters)
        elif content.startswith(_DER_SEQUENCE):
            key = asn1.read_der(content, parameters)
        else:
            key = read_arrays(text, parameters, kind)
        if kind not in (None, key.kind):
            raise BadInput(f"it is a key of the kind {key.kind}; leave --kind out")
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    return key


def _save(keys: Mapping[Path, Key], name: str | None, force: bool) -> None:
    save_keys({path: File(_content(path, key, name), is_secret=bool(key.secret)) for path, key in keys.items()}, force)
    for path, key in keys.items():
        say(f"{path}: a {'secret' if key.secret else 'public'} key for {key.parameters.name}")


def _content(path: Path, key: Key, name: str | None) -> bytes:
    if (suffix := path.suffix.lower()) not in _SUFFIXES:
        raise BadInput(f"{path}: the name's ending gives the format; use one of {' '.join(_SUFFIXES)}")
    if suffix == ".pub" and key.secret:
        raise BadInput(f"{path} would hold a secret key, under a name that says public; see --public and --public-only")
    if suffix not in (".c", ".h"):
        return asn1.write_der(key) if suffix == ".der" else asn1.write_pem(key)
    name = name or re.sub(r"[-. ]", "_", path.stem)
    if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name):
        raise BadInput(f"the arrays' names cannot start with '{excerpt(name)}'; give a C identifier with --name")
    return write_arrays(key, name, is_header=suffix == ".h").encode()


def save_keys(files: Mapping[Path, File], force: bool) -> None:
    """All or none. An old file is replaced whole, so that its mode is not inherited."""
    for path in files:
        if path.is_dir() or not path.parent.is_dir():
            raise BadInput(f"{path} is a directory, or is not in one that exists; give another place")
        if os.path.lexists(path) and not force:
            raise BadInput(
                f"{path} exists, and nothing was written. Give another name, or --force to lose its content."
            )
    with blamed_on(" and ".join(map(str, files))):
        save(files, overwrite=force)
