"""On FRAM parts no secret picks any address, unless that is allowed."""

import pytest

from fieldgen.backends.base import Build
from fieldgen.backends.msp430.target import target_for
from fieldgen.codegen.field_code import Needs
from fieldgen.commands.prove import prove
from fieldgen.commands.test import test as fieldgen_test
from fieldgen.interface import functions as fn
from fieldgen.interface.choices import Choices
from fieldgen.interface.manifest import FILE_NAME, read_manifest
from fieldgen.sets import BinaryField
from fieldgen.support.errors import CheckFailed
from tests.backends.msp430.test_choices import rejected
from tests.runtime.ciphers.builds import check_ciphers
from tests.runtime.library import emit_protocols
from tests.support import GOALS, check_directory, edit_routine, emit_sets, swept, write_set

# Karatsuba splits these in every way that it can, and two have top words of a few bits.
POLYNOMIALS = ([31, 3, 0], [47, 5, 0], [68, 9, 0], [79, 9, 0], [33, 10, 0], [103, 9, 0], [137, 21, 0])


def with_leaks_forbidden(directory):
    """Code that was emitted with tables, under a manifest that allows none."""
    manifest = read_manifest(directory)
    manifest.choices = manifest.choices.but(allow_cache_leaks=None)
    (directory / FILE_NAME).write_text(manifest.text())
    return directory


@pytest.mark.parametrize(
    ("exponents", "optimize"),
    [
        *((each, "speed") for each in POLYNOMIALS[:4]),
        *(swept(each, "speed") for each in POLYNOMIALS[4:]),
        (POLYNOMIALS[3], "size"),
        swept([571, 10, 5, 2, 0], "speed"),
    ],
    ids=str,
)
def test_a_binary_field_is_right_and_proved_with_no_table(tmp_path, exponents, optimize):
    out = emit_sets(tmp_path / "out", None, write_set(tmp_path, "f", exponents), optimize=optimize, mcu="fr2476")
    check_directory(out, cases=20)
    prove(out)


def test_the_search_counts_the_calls_of_a_masked_product():
    target = target_for(None, Choices(mcu="fr2476"))
    field = target.emit_field("f", BinaryField((68, 9, 0)), Needs("speed"))
    product = field.routines[fn.MUL_WIDE.name]
    assert dict(product.rivals)[product.method] == field.entry.routines[fn.MUL_WIDE.name].cycles


@pytest.mark.parametrize("optimize", GOALS)
@pytest.mark.parametrize("function", [fn.SQR_WIDE, fn.MUL_WIDE], ids=["in constants", "on the stack"])
def test_a_table_is_refused_wherever_it_lies(tmp_path, optimize, function):
    small = write_set(tmp_path, "f", POLYNOMIALS[1])
    out = emit_sets(tmp_path / "out", None, small, optimize=optimize, mcu="fr5969", allow_cache_leaks=True)
    assert "can give those operands away" in check_directory(out, cases=5).policy["constant_time"]
    simulated, proved = rejected(with_leaks_forbidden(out), function)
    assert "it touches other addresses" in simulated and "secret data picks an address in" in proved


def test_a_table_in_a_key_is_refused(tmp_path, capsys):
    out = with_leaks_forbidden(emit_protocols(tmp_path, None, "aes_gcm", mcu="fr5969", allow_cache_leaks=True))
    with pytest.raises(CheckFailed, match="other addresses are touched"):
        check_ciphers(out, cases=0)
    with pytest.raises(CheckFailed):
        prove(out)
    assert "secret data picks an address in the table" in capsys.readouterr().out


def test_a_key_of_gcm_holds_no_table(tmp_path):
    out = emit_protocols(tmp_path, None, "aes_gcm", mcu="fr5969")
    assert read_manifest(out).ciphers[0].key_bytes == 34
    check_ciphers(out, cases=0)


@pytest.mark.parametrize(
    ("name", "optimize"),
    [("k163", "speed"), *(swept(name, goal) for name in ("b163", "k233", "secp160r1", "ss271") for goal in GOALS)],
)
def test_no_protocol_picks_an_address(tmp_path, name, optimize):
    only = {"only": ["ecdsa-sign", "ecdh"]} if name == "k163" else {}
    fieldgen_test(emit_protocols(tmp_path, None, name, optimize=optimize, mcu="fr5994", **only), 0, 1, Build())


def test_a_fault_in_the_product_of_words_is_caught(tmp_path):
    out = emit_sets(tmp_path / "out", None, write_set(tmp_path, "f", POLYNOMIALS[1]), mcu="fr5969")
    edit_routine(out / "fg_loops.S", "fg_loop_carryless_product", r"(bit 3 (?s:.*?))xor( +r7)", r"\1bis\2")
    assert "the reference gives" in rejected(out, fn.MUL_WIDE)[0]
