"""The sets on which mutants are tried: between them they take each way through the C, and most are small."""

import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr
from dataclasses import dataclass, field
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any, Literal
from unittest.mock import patch

from fieldgen import cli
from fieldgen.backends.base import Harness
from fieldgen.commands.emit import update_directory
from fieldgen.commands.test import all_checks
from fieldgen.emitter.runtime import design
from fieldgen.emitter.runtime.pairing import PairingSource
from fieldgen.emitter.runtime.source import CurveSource
from fieldgen.interface.choices import Choices
from fieldgen.interface.manifest import Goal, Manifest
from fieldgen.interface.project import Options
from fieldgen.interface.protocols import PAIRING_OPERATIONS
from fieldgen.plan.curves.model import Model, curve_model

SETS = Path(__file__).with_name("sets")
_DEFAULT_CASES = inspect.signature(cli._test).parameters["cases"].default


@dataclass(frozen=True)
class Subject:
    name: str  # of a file in sets/, or of a bundled set
    goal: Goal = "speed"
    only: Sequence[str] = field(default=(), hash=False)
    checks: str = ""  # a pattern for the functions to try, where the others are slow and add nothing
    stack: Literal["pattern", "zero"] = "pattern"  # what variables start as; a simulator is given both
    as_on_msp430: bool = False  # whether to take the methods that only a field in assembly offers

    def __str__(self) -> str:
        return f"{self.name} for {self.goal}" + ", as on the MSP430" * self.as_on_msp430

    def emit(self, out: Path, target: str = "c", mcu: str | None = None) -> Manifest:
        reference = str(path) if (path := SETS / f"{self.name}.yaml").exists() else self.name
        options = Options(
            [reference],
            target,
            out,
            self.goal,
            self.only,
            allow_insecure=True,
            extras=["none"],
            choices=Choices(mcu=mcu),
        )
        with _methods_of_msp430() if self.as_on_msp430 else ExitStack(), redirect_stderr(StringIO()):
            return update_directory(options)[1]

    def checks_of_c(self, manifest: Manifest, harness: Harness, seed: int) -> Iterator[Callable[[], int]]:
        """Those of `fieldgen test` that compare the runtime with the reference."""
        of_fields = {entry.prefix + f.name for entry in manifest.fields for f in entry.storage.entry_points}
        for _, checks in all_checks(manifest, harness, _DEFAULT_CASES, seed):
            yield from (c for name, c in checks.items() if name not in of_fields and re.search(self.checks, name))


def _keeping_tables(*given: Any, **named: Any) -> Model:
    named["keeps_tables"] = True
    return curve_model(*given, **named)


@contextmanager
def _methods_of_msp430() -> Iterator[None]:
    """Lambda coordinates, lookups by address, quick roots and compressed squarings."""
    with (
        patch.object(design, "curve_model", _keeping_tables),
        patch.object(CurveSource, "_indexes_tables", True),
        patch.object(PairingSource, "_cost", lambda *_: -10),
    ):
        yield


_pairing = partial(Subject, only=PAIRING_OPERATIONS)

CURVES = (
    Subject("full_bytes"),
    Subject("long_order"),
    Subject("cofactor_four", "size"),
    Subject("cofactor_twelve"),
    Subject("koblitz"),
    Subject("koblitz", as_on_msp430=True),
    Subject("binary", stack="zero"),
    Subject("even_degree", as_on_msp430=True),
    Subject("almost_two_words", "size"),
    Subject("montgomery"),
    Subject("curve25519"),
    Subject("k163", only=["ecdh"], checks="ecdh"),
    Subject("secp384r1", only=["ecss-sign"], checks="ecss"),
    Subject("k571", "size", ["ecdsa-sign"], checks="_der$"),
)
PAIRINGS = (
    _pairing("bn_negative"),
    _pairing("bls_negative", as_on_msp430=True),
    _pairing("bn_positive", "size"),
    _pairing("bls_positive"),
    _pairing("supersingular"),
    _pairing("supersingular_five", as_on_msp430=True),
    _pairing("supersingular_five", "size"),
    _pairing("supersingular_plus", as_on_msp430=True),
    Subject("ss271t", only=["bls-sign"], checks="bls_"),
    Subject("ss353", only=["bls-sign"], checks="bls_sign"),
    Subject("bls12_381", only=["pairing"], checks="_hash$"),
)
CIPHERS = (
    *(Subject(name) for name in ("aes_ccm", "aes_ctr", "aes_gcm", "aes_ocb3", "aes_sgcm", "hummingbird2")),
    Subject("aes_gcm", "size"),
    Subject("aes_ccm", "size"),
)
BY_FOLDER = {
    "shared": CURVES,
    "curves": CURVES,
    "pairings": PAIRINGS,
    "ciphers": CIPHERS,
}
