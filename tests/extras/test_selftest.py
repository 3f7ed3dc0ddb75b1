"""The self-test passes on right code, and fails on wrong code."""

from random import Random

import pytest

from fieldgen.commands.emitted import built
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Status
from fieldgen.sets import bundled_sets
from tests.proof.mutants import MSP430, definitions, drop_carry, mutants
from tests.runtime.library import MPY32, emit_protocols
from tests.support import GOALS, TARGET_NAMES, edit_routine, emit_sets, small_sets


def statuses(directory, function=fn.SELFTEST):
    with built(directory) as (manifest, harness):
        machines = (harness.load(entry, function.name).machine for entry in manifest.sets)
        return [machine.call(function, [], Random(0)).returned for machine in machines]


def test_every_kind_of_curve_passes_on_the_host(tmp_path):
    out = emit_protocols(tmp_path, "c", "secp224r1", "b163", "curve25519", "mote159", "ss271", extras=["selftest"])
    assert statuses(out) == statuses(out, fn.FIELD_SELFTEST) == [Status.OK] * 5


@pytest.mark.sweep
@pytest.mark.parametrize("optimize", GOALS)
@pytest.mark.parametrize("target", TARGET_NAMES)
@pytest.mark.parametrize("name", [parameters.name for parameters in bundled_sets()])
def test_every_bundled_set_passes(tmp_path, name, target, optimize):
    out = emit_protocols(tmp_path, target, name, optimize=optimize, extras=["selftest"])
    assert statuses(out) == statuses(out, fn.FIELD_SELFTEST) == [Status.OK]


@pytest.mark.parametrize("index", range(3), ids=["folded", "dense", "binary"])
def test_a_function_that_does_nothing_is_noticed(tmp_path, index):
    out = emit_sets(tmp_path / "out", MPY32, small_sets(tmp_path)[index], extras=["selftest"])
    assert statuses(out) == [Status.OK]
    (path,) = out.glob("*_field.S")
    right = path.read_text()
    with built(out) as (manifest, _):
        (entry,) = manifest.sets
    for function in entry.storage.functions[index::3]:
        path.write_text(right)
        edit_routine(path, entry.prefix + function.name, "^", "clr r12\nret\n")
        assert statuses(out) == [Status.SELFTEST], function.name


def test_most_dropped_carries_of_a_product_are_noticed(tmp_path):
    out = emit_sets(tmp_path / "out", MPY32, small_sets(tmp_path)[0], extras=["selftest"])
    noticed = []
    for mutant in mutants(definitions(out, MSP430)["fg_folded_fe_mul"], drop_carry)[::2]:
        with mutant.applied():
            noticed.append(statuses(out) == [Status.SELFTEST])
    assert len(noticed) >= 5 and sum(noticed) >= 0.7 * len(noticed)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("fg_kernels.S", "0x2f98", "0x2f99"),
        ("fg_secp160r1_order_field.S", "sub ", "add "),
        ("fg_ecdsa.inc", "FG_ERROR_SIGNATURE", "FG_OK"),
    ],
    ids=["hash", "order", "accepts all"],
)
def test_a_fault_above_the_field_is_noticed(tmp_path, name, old, new):
    out = emit_protocols(tmp_path, MPY32, "secp160r1", only=["ecdsa"], extras=["selftest"])
    if "order" in name:
        edit_routine(out / name, "fg_secp160r1_order_fe_sub", old, new)
    else:
        assert old in (out / name).read_text()
        (out / name).write_text((out / name).read_text().replace(old, new))
    assert statuses(out) == [Status.SELFTEST] and statuses(out, fn.FIELD_SELFTEST) == [Status.OK]
