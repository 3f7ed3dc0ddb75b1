"""The signatures of a directory whose manifest records none, as those of the first release do not.

All that such a directory may have is listed here, typed by the generator. Its files say which of those it must have.
"""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from fieldgen.interface.functions import Function, Role, bare
from fieldgen.interface.manifest import Manifest, SetEntry
from fieldgen.interface.signatures import Signature
from fieldgen.plan import aes, hummingbird2
from fieldgen.plan.curves import binary_formulas, formulas
from fieldgen.plan.curves.coordinates import Coordinates
from fieldgen.plan.curves.kernels import Scan, TauStep
from fieldgen.plan.formulas.form import Formula
from fieldgen.plan.formulas.programs import signature
from fieldgen.plan.pairings import cubic, eta, relative, tower
from fieldgen.plan.pairings.quadratic import Quadratic
from fieldgen.plan.sha2 import SHA256, SHA512
from fieldgen.proof.execution import Code

_TABLE_ENTRIES = [1 << bits for bits in range(10)]
_SCRUB_FILE = re.compile(r"fg_scrub_(\d+)\.S")  # the number is how many bytes of stack its routine clears


def released_signatures(manifest: Manifest, code: Code, directory: Path) -> dict[str, Signature]:
    found = {function.symbol(""): Signature.of(function) for function in _shared(manifest, directory)}
    for entry in manifest.sets:
        if entry.curve:
            named = set(re.findall(r"\w+", _text(directory / f"{entry.prefix}curve.c"))) | code.routines.keys()
            kernels = {each.symbol(""): each for each in _kernels(entry.element_bytes // code.word_bytes)}
            found |= {symbol: Signature.of(kernel) for symbol, kernel in kernels.items() if symbol in named}
            for function, *others in _formulas(entry):
                forms = (function, *others) if named & {function.name, entry.prefix + function.name} else ()
                found |= {entry.prefix + form.name: Signature.of(form, entry.name) for form in forms}
    return found


def _text(path: Path) -> str:
    return path.read_text(errors="replace") if path.is_file() else ""


def _shared(manifest: Manifest, directory: Path) -> Iterator[Function]:
    unrolls = "FG_FOR_SIZE 0" in _text(directory / "fg_cipher_target.inc")
    by_file = {
        "fg_kernels.S": [SHA256.function, SHA512.function, Function("clear", {}, "", role=Role.KERNEL)],
        "fg_aes.S": [aes.EXPAND, aes.INVERT, aes.ENCRYPT, aes.DECRYPT],
        "fg_hummingbird2_tables.S": [*hummingbird2.ON_WORDS, *(hummingbird2.ON_BLOCKS if unrolls else ())],
    }
    for found in filter(None, map(_SCRUB_FILE.search, manifest.files)):
        by_file[found[0]] = [Function(f"scrub_{found[1]}", {}, "", role=Role.KERNEL)]
    return (each for name, held in by_file.items() if manifest.source_path(name) in manifest.files for each in held)


def _kernels(element_words: int) -> Iterator[Function]:
    """A table holds digits, or points of two to four elements."""
    lengths = (2, *(count * element_words for count in (2, 3, 4)))
    for entries, words in product(_TABLE_ENTRIES, lengths):
        yield from (Scan(entries, words, *way).function for way in ((), (True, False), (False, True)))
    yield from (TauStep(words + 1, mu).function for words in range(element_words) for mu in (1, -1))


def _formulas(entry: SetEntry) -> Iterator[tuple[Function, ...]]:
    """Each as the C calls it, and then any bare form."""
    for formula in (*_coordinates(entry).formulas, *_tower(entry)):
        function = signature(formula)
        yield (function, bare(function)) if formula.method else (function,)


def _coordinates(entry: SetEntry) -> Coordinates:
    assert entry.curve
    a, b = (int(entry.curve.numbers[name], 16) for name in "ab")
    if "u" in entry.curve.numbers:
        return formulas.edwards(a_is_minus_one=a == entry.storage.modulus - 1, a24=None)
    if entry.kind == "prime":
        return formulas.jacobian(a, entry.storage.modulus)
    if "a3" in entry.curve.numbers:
        return binary_formulas.supersingular()
    with_slopes = binary_formulas.lambda_coordinates(a, b)
    holds_slopes = entry.curve.methods.get("points") == with_slopes.description
    return with_slopes if holds_slopes else binary_formulas.lopez_dahab(a, b)


def _tower(entry: SetEntry) -> Iterator[Formula]:
    assert entry.curve
    if entry.curve.encoding == "symmetric":
        yield from (*eta.formulas(entry.storage.modulus.bit_length() - 1), *relative.formulas())
    elif entry.curve.encoding:
        p, is_lazy = entry.storage.modulus, entry.is_lazy
        numbers = {name: [int(x, 16) for x in values] for name, values in entry.curve.pairing.items()}
        (beta,), (xi0, xi1), (b0, b1) = numbers["nonresidue"], numbers["xi"], numbers["twist_b"]
        yield from Quadratic(p, beta, is_lazy, entry.has_half).formulas((xi0, xi1), (3 * b0 % p, 3 * b1 % p))
        yield from cubic.formulas(is_lazy=is_lazy, reduces_early=False)
        twist = "M" if numbers["m_twist"][0] else "D"
        yield from tower.formulas(twist, is_lazy=is_lazy, has_quick_squares=beta == p - 1)
