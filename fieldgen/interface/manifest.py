"""`manifest.json`: what `emit` wrote and what it promised. The other commands check it against the files."""

import hashlib
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self

from gmpy2 import is_prime
from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from fieldgen.interface.choices import Choices
from fieldgen.interface.ciphers import KEY_BYTES, MODES, SELFTEST
from fieldgen.interface.functions import SELFTESTS, Function, Kind
from fieldgen.interface.fused import FUSED
from fieldgen.interface.pairings import Encoding, pairing_sizes
from fieldgen.interface.protocols import OPERATIONS, functions_of, sizes
from fieldgen.interface.signatures import Signature, one_of
from fieldgen.interface.storage import BinaryStorage, PrimeStorage, Storage
from fieldgen.support.errors import BadInput

FILE_NAME = "manifest.json"
# In version 1, MSP430 code masks whole kernels unless `max_masked` is given, and needs MPY32's mode bits clear.
# On FRAM parts it needs the stack and keys in SRAM.
VERSION = 2

Hex = Annotated[str, Field(pattern=r"^0x[0-9a-f]{1,200}$")]
Identifier = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
# `emit` deletes the stale files that a manifest lists, so a name must not lead out of the directory.
FileName = Annotated[str, Field(pattern=r"^(src/|examples/[A-Za-z]+/)?[A-Za-z0-9_][A-Za-z0-9_.-]*$")]


FieldKind = Literal["prime", "binary"]
Goal = Literal["speed", "size"]
CoordinateSystem = Literal["jacobian", "edwards", "lopez-dahab", "lambda"]


class RoutineEntry(BaseModel):
    method: str
    cycles: int | None  # None if a public count decides; a shared routine's are for this set
    instructions: int | None = None  # the same, on ARM, where most cores have no cycles
    size: int
    stack: int
    fingerprint: str  # of the machine code, with names in place of addresses
    links: dict[str, list[int]]  # the words where those addresses stand

    @property
    def cost(self) -> int | None:
        return self.cycles or self.instructions


class CurveEntry(BaseModel):
    operations: list[Annotated[str, one_of(OPERATIONS, "an operation")]]
    # a, b, the generator's x and y, order and cofactor. With montgomery_a and u, it is an Edwards curve, and b is d.
    # With a3, it is supersingular.
    numbers: dict[str, Hex]
    coordinates: CoordinateSystem | None = None  # of its formulas and tables; version 1 does not say
    x_scale: Hex = "0x1"  # Where only y is ever seen, the formulas and tables of an Edwards curve have x times this.
    methods: dict[str, str]
    stack: dict[Identifier, int]  # a bound for each function
    order: "SetEntry | None"  # the field modulo the order
    encoding: Encoding | None = None  # of its points, if it has a pairing
    pairing: dict[str, list[Hex]] = {}  # the tower, the twist and the hashes of an ate pairing
    low_s: bool = False  # whether ECDSA signs with the smaller of s and n - s
    exceptional_secrets: list[Hex] = []  # for `test`: those whose last addition meets P + P in these tables

    @property
    def functions(self) -> list[Function]:
        return functions_of(self.operations)

    @property
    def uses_pairing(self) -> bool:
        return any(OPERATIONS[name].family == "pairing" for name in self.operations)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        needed = {"a", "b", "x", "y", "order", "cofactor"}
        families = {OPERATIONS[name].family for name in self.operations}
        if families & {"xdh", "eddsa"}:
            needed |= {"montgomery_a", "u"}
        if self.uses_pairing:
            ate = {"nonresidue", "xi", "twist_b", "m_twist", "g2", "bn" if "bn" in self.pairing else "bls12"}
            needed |= {"a3"} if self.encoding == "symmetric" else ate if self.encoding else {"encoding"}
        if missing := sorted(
            needed - {*self.numbers, *self.pairing} | {f.name for f in self.functions} - self.stack.keys()
        ):
            raise ValueError(f"it lacks {missing[0]}")
        return self


class _Named(BaseModel):
    name: Identifier

    @property
    def prefix(self) -> str:
        return f"fg_{self.name}_"

    def _length_macros(self, **lengths: int) -> dict[str, int]:
        return {f"{self.prefix.upper()}{name}_BYTES": length for name, length in lengths.items()}


class SetEntry(_Named):
    kind: FieldKind
    modulus: Hex  # the prime, or the polynomial with z^i in bit i
    reduction: str
    element_bytes: int = Field(ge=1, le=128)
    radix_bits: int = Field(ge=0, le=1024)
    bound: Hex
    routines: dict[Identifier, RoutineEntry]
    curve: CurveEntry | None = None
    selftests: list[Annotated[str, one_of(SELFTESTS, "a self-test")]] = []
    is_lazy: bool = False  # whether wide values can be added
    has_half: bool = False  # whether the point formulas can halve an element
    fused: list[Annotated[str, one_of(FUSED, "a fused routine")]] = []

    @property
    def storage(self) -> Storage:
        layout = int(self.modulus, 16), self.element_bytes, int(self.bound, 16)
        if self.kind == "binary":
            return BinaryStorage(*layout)
        fused = tuple(FUSED[name] for name in self.fused)
        return PrimeStorage(*layout, self.radix_bits, self.is_lazy, self.has_half, fused)

    @property
    def functions(self) -> list[Function]:
        """The field's, and then the protocols'."""
        return [*self.storage.functions, *(self.curve.functions if self.curve else ())]

    @property
    def selftest_functions(self) -> list[Function]:
        return [SELFTESTS[name] for name in self.selftests]

    @property
    def protocol_sizes(self) -> dict[str, int]:
        if not self.curve:
            return {}
        lengths = self.storage.size(Kind.BYTES_IN), int(self.curve.numbers["order"], 16).bit_length()
        of_pairing = pairing_sizes(self.curve.encoding, *lengths) if self.curve.encoding else {}
        return sizes(self.curve.operations, *lengths) | of_pairing

    @property
    def macros(self) -> dict[str, int]:
        """The lengths that its header defines."""
        return self._length_macros(FE=self.storage.size(Kind.BYTES_IN), **self.protocol_sizes)

    @model_validator(mode="after")
    def _is_a_field(self) -> Self:
        storage = self.storage
        plausible = storage.modulus > 3 and (is_prime(storage.modulus) if self.kind == "prime" else storage.modulus % 2)
        if not plausible or not storage.order <= storage.bound <= 256**self.element_bytes:
            raise ValueError("the modulus, the bound and the element's size do not fit together")
        return self


class CipherEntry(_Named):
    mode: Annotated[str, one_of(MODES, "a cipher")]
    key_bytes: int = Field(ge=16, le=2048)  # of the struct
    methods: dict[str, str]
    stack: dict[Identifier, int]  # a bound for each function
    field: SetEntry | None  # that it hashes in
    is_accelerated: bool = False
    has_selftest: bool = False

    @property
    def functions(self) -> tuple[Function, ...]:
        return MODES[self.mode].functions

    @property
    def selftest_functions(self) -> list[Function]:
        return [SELFTEST] if self.has_selftest else []

    @property
    def macros(self) -> dict[str, int]:
        """The lengths that its header defines."""
        mode = MODES[self.mode]
        return self._length_macros(KEY=KEY_BYTES, NONCE=mode.usual_nonce, TAG=mode.tag_lengths[-1])

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if missing := [function.name for function in self.functions if function.name not in self.stack]:
            raise ValueError(f"it lacks {missing[0]}")
        return self


Entry = SetEntry | CipherEntry


def _readable(version: int) -> int:
    if version > VERSION:
        raise BadInput(f"its format, version {version}, is from a newer fieldgen; upgrade fieldgen")
    return version


class Defaults(BaseModel):
    """What the first run left to defaults. Later runs take it from here, whatever their own defaults are."""

    sets: list[str] | None
    operations: list[str] | None


class FitEntry(BaseModel):
    """What was chosen to meet --max-flash and --max-stack."""

    flash: int  # a bound on all that was asked for, in one image
    stack: int
    choices: dict[str, str]  # in words, for each set


class Manifest(BaseModel):
    version: Annotated[int, Field(ge=1), AfterValidator(_readable)]
    generator: str
    target: str
    optimize: Goal
    yield_hook: Identifier | None = None
    choices: Choices = Choices()
    fit: FitEntry | None = None
    extras: list[str] = []
    has_header: bool = False
    policy: dict[str, str]
    longest_masked: int  # in cycles
    defaults: Defaults
    sets: list[SetEntry]
    ciphers: list[CipherEntry] = []
    signatures: dict[Identifier, Signature] = {}  # of the assembly routines that no field lists, by symbol
    files: dict[FileName, str]  # with their digests

    @property
    def entries(self) -> list[Entry]:
        return [*self.sets, *self.ciphers]

    @property
    def has_runtime(self) -> bool:
        """Whether there is a protocol or a cipher, and so the C runtime."""
        return bool(self.ciphers) or any(entry.curve for entry in self.sets)

    @property
    def fields(self) -> list[SetEntry]:
        """The sets, each followed by the field modulo its order, and then the fields that ciphers hash in."""
        of_sets = [field for entry in self.sets for field in (entry, entry.curve and entry.curve.order) if field]
        return of_sets + [cipher.field for cipher in self.ciphers if cipher.field]

    @property
    def source_directory(self) -> PurePosixPath:
        """Where the code lies within the directory."""
        return PurePosixPath("src" if self.choices.layout == "arduino" else "")

    def source_path(self, name: str) -> str:
        return str(self.source_directory / name)

    def text(self) -> str:
        return self.model_dump_json(indent=1, exclude_defaults=True) + "\n"

    @model_validator(mode="after")
    def _is_of_its_version(self) -> Self:
        """The prover asks less of version 1's code, so newer code must not claim that version."""
        if self.version == 1 and self.signatures:
            raise ValueError("it says version 1, which has no signatures")
        if self.version > 1 and any(entry.curve and not entry.curve.coordinates for entry in self.sets):
            raise ValueError("a curve lacks its coordinates")
        return self


def digest(content: bytes) -> str:
    """A checkout may change line ends, so the digest ignores them."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def read_manifest(directory: Path) -> Manifest:
    path = directory / FILE_NAME
    try:
        return Manifest.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except OSError as error:
        if isinstance(error, FileNotFoundError) and any([*directory.glob("fg_*"), *directory.glob("src/fg_*")]):
            raise BadInput(f"{path} is missing; restore it, or run `fieldgen emit` with the same choices") from None
        raise BadInput(f"{path}: {error.strerror}; give a directory that `fieldgen emit` wrote") from None
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    except ValidationError as error:
        if {("generator",), ("files",)} <= {fault["loc"] for fault in error.errors() if fault["type"] == "missing"}:
            raise BadInput(f"{path} is not fieldgen's; give fieldgen a directory of its own") from None
        first = error.errors()[0]
        if first["type"] == "extra_forbidden":
            option = first["loc"][-1]
            raise BadInput(f"{path} has the choice {option}, which this fieldgen does not know; upgrade it") from None
        cause = ": ".join(filter(None, (".".join(map(str, first["loc"])), first["msg"])))
        raise BadInput(
            f"{path} is damaged ({cause}); restore it, or write the directory anew with `fieldgen emit --force`"
        ) from None
