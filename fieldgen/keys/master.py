"""The master secret of SOK, and the node keys that come from it."""

import hashlib
import json
import re
import struct
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, ValidationError

from fieldgen.keys.hashing import GroupHash
from fieldgen.keys.key import key_sizes, random_scalar
from fieldgen.keys.points import PointFormat
from fieldgen.plan.pairings.model import pairing_encoding
from fieldgen.sets import ParameterSet, is_bundled, load_set
from fieldgen.sets.group import first_group, second_group
from fieldgen.support.errors import BadInput
from fieldgen.support.rendering import c_words, render

VERSION = 1

NodeFormat = Literal["c", "h", "bin"]

_LARGEST_FILE = 4096
_TAG = b"fieldgen SOK 1"  # with which identities are hashed, as in fg_sok.inc
_BINARY_HEADER, _MAGIC = struct.Struct(">4sBBH"), b"FGNK"  # then the version, and the lengths of identity and key


class _Versioned(BaseModel):
    version: int = Field(ge=1)


class _MasterFile(_Versioned):
    kind: Literal["sok-master"]
    set: str = Field(pattern=r"^\w+$")
    deployment: str
    secret: str = Field(pattern="^0x[0-9a-fA-F]+$")


@dataclass(frozen=True)
class Master:
    parameters: ParameterSet
    secret: int

    @classmethod
    def new(cls, parameters: ParameterSet) -> Self:
        return cls(parameters, random_scalar(_order(parameters), key_sizes(parameters, "bls")["SECRET"]))

    @classmethod
    def read(cls, path: Path, parameters: ParameterSet | None = None) -> Self:
        with path.open("rb") as file:
            text = file.read(_LARGEST_FILE).decode("utf-8-sig", errors="replace")
        try:
            if (version := _Versioned.model_validate_json(text).version) > VERSION:
                raise BadInput(f"{path}: its format, version {version}, is from a newer fieldgen; upgrade fieldgen")
            stored = _MasterFile.model_validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]  # whose place and message, unlike the whole error's text, do not quote the secret
            cause = ": ".join([*map(str, first["loc"]), first["msg"]]) if text.strip() else "it is empty"
            raise BadInput(
                f"{path} is not a master key as `fieldgen keys master` writes it, in UTF-8 ({cause})"
            ) from None
        if not parameters and not is_bundled(stored.set):
            raise BadInput(f"{path} is for {stored.set}, which is not bundled; give its parameter file with --set")
        master = cls(parameters or load_set(stored.set), int(stored.secret, 16))
        if not 0 < master.secret < _order(master.parameters) or master.deployment != stored.deployment:
            raise BadInput(f"{path} is damaged, or is for another curve than {master.parameters.name}")
        return master

    @cached_property
    def _groups(self) -> list[tuple[PointFormat, GroupHash]]:
        """The groups in each of which a node key has a point."""
        parameters, encoding = self.parameters, pairing_encoding(self.parameters)
        groups = [first_group(parameters)]
        if encoding != "symmetric":
            groups.append(second_group(parameters))
        return [(PointFormat(group, is_zcash=encoding == "zcash"), GroupHash(parameters, group)) for group in groups]

    @cached_property
    def deployment(self) -> str:
        """A public fingerprint, by which keys that belong together are known."""
        points, _ = self._groups[0]
        return hashlib.sha256(points.encode(points.group.multiple(self.secret))).hexdigest()[:16]

    def text(self) -> str:
        stored = _MasterFile(
            version=VERSION,
            kind="sok-master",
            set=self.parameters.name,
            deployment=self.deployment,
            secret=hex(self.secret),
        )
        return stored.model_dump_json(indent=2) + "\n"

    def node_key(self, identity: bytes) -> bytes:
        return b"".join(
            points.encode(points.group.multiple(self.secret, hashed(identity, _TAG))) for points, hashed in self._groups
        )

    def node_file(self, identity: str, format: NodeFormat) -> bytes:
        key = self.node_key(name := identity.encode())
        if format == "bin":
            return _BINARY_HEADER.pack(_MAGIC, VERSION, len(name), len(key)) + key + name
        arrays = {
            f"{array}[{len(value)}]": c_words(int.from_bytes(value, "little"), len(value), 8)
            for array, value in (("node_key", key), ("node_id", name))
        }
        return render("node_key.c", version=VERSION, master=self, arrays=arrays, is_header=format == "h").encode()

    def index(self, files: dict[str, str]) -> str:
        """The text of index.json, which maps identities to their files."""
        facts = {"version": VERSION, "set": self.parameters.name, "deployment": self.deployment, "nodes": files}
        return json.dumps(facts, indent=2, ensure_ascii=False) + "\n"


def node_file_name(identity: str, format: NodeFormat) -> str:
    """Names that not every file system would keep, or keep apart, get a hash."""
    plain = re.sub("[^a-z0-9_-]", "_", identity.lower())[:40]
    mark = "" if plain == identity else "." + hashlib.sha256(identity.encode()).hexdigest()[:16]
    return f"sok-{plain}{mark}.{format}"


def _order(parameters: ParameterSet) -> int:
    if not (parameters.curve and pairing_encoding(parameters)):
        raise BadInput(f"{parameters.name} has no pairing; take one such as bls12_381")
    return parameters.curve.order
