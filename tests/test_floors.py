import json
import re
import shutil

import pytest

from fieldgen.backends.accounts import Account, Executed
from fieldgen.backends.msp430 import accounting, isa, multiplier
from fieldgen.backends.msp430.chip import CHIPS
from fieldgen.bench.floors import KERNELS, with_floors
from fieldgen.bench.measurement import measure
from fieldgen.commands.bench import bench
from fieldgen.commands.emitted import built
from tests.support import edit_routine, emit_sets, write_set


def floors(out, *names):
    """Of the directory's first set."""
    with built(out) as (manifest, harness):
        results = [measure(harness, manifest, manifest.sets[0], KERNELS[name]) for name in names]
    return with_floors(results, manifest, out)


@pytest.mark.parametrize(
    ("target", "mnemonic", "cycles"), [("avr", r"mul", 2), ("cortex-m4", r"umull|umaal|umlal|mul", 1)]
)
def test_the_floor_is_the_products_in_the_file(tmp_path, target, mnemonic, cycles):
    out = emit_sets(tmp_path / "out", target, write_set(tmp_path, "p", "2^63 - 25"))
    text = (out / "fg_p_field.S").read_text().partition("\nfg_p_fe_mul_wide:")[2].partition(".size")[0]
    wide, fused = floors(out, "fe_mul_wide", "fe_mul")
    assert 0 < wide.floor.cycles == cycles * len(re.findall(rf"(?m)^ +({mnemonic})\b", text)) < fused.floor.cycles
    assert sum(fused.floor.parts.values()) == fused.cycles and fused.floor.parts["tables"] == 0


@pytest.mark.parametrize(("target", "cycles"), [("msp430", 6 * 2), ("avr", 12 * 3)])
def test_a_binary_square_reads_a_table_for_each_byte_or_nibble(tmp_path, target, cycles):
    out = emit_sets(tmp_path / "out", target, write_set(tmp_path, "b", [47, 5, 0]))
    square, reduction = floors(out, "fe_sqr_wide", "fe_reduce")
    assert (square.floor.cycles, square.floor.parts["tables"], reduction.floor.cycles) == (cycles, cycles, 0)
    assert reduction.floor.parts["shifts"] > 0


def test_work_during_a_wait_is_counted_once():
    """By TI's table a 32 x 32-bit product is done 11 cycles after OP2L, and a write from a register takes 3."""
    r4, r5 = isa.REGISTERS[4:6]
    write = isa.Instruction(isa.MOV, r4, isa.Memory(isa.Mode.ABSOLUTE, isa.SR))
    product = [Executed(write, False, False, [port]) for port in (*multiplier.MULTIPLY[2], *multiplier.START[2])]
    between = [Executed(i, False, False, []) for i in (isa.nop(), *[isa.Instruction(isa.ADD, r4, r5)] * 6)]
    spent = dict.fromkeys(Account, 0)
    for account, cycles in accounting.charges(CHIPS["msp430x-mpy32"], [*product, *between, *product], False):
        spent[account] += cycles
    assert {account: n for account, n in spent.items() if n} == {"products": 17 + 12, "arithmetic": 2}


@pytest.mark.parametrize(
    ("added", "more"),
    [
        ("nop", {"waits": 1}),
        ("swpb r11", {"shifts": 1}),
        ("mov #1000, r11", {"moves": 2}),
        ("add 2(r13), r11", {"arithmetic": 1, "memory": 2}),
        ("push r4\n pop r4", {"control": 5}),
        ("dadd r11, r11", None),  # which runs, but the prover does not know it
    ],
)
def test_a_hand_edit_shows_in_its_own_account(pristine, tmp_path, added, more):
    out = shutil.copytree(pristine("msp430x-mpy32"), tmp_path / "out")
    (before,) = floors(out, "fe_mul_wide")
    edit_routine(out / f"fg_{before.set}_field.S", f"fg_{before.set}_fe_mul_wide", r"\A", f"    {added}\n")
    (after,) = floors(out, "fe_mul_wide")
    changes = after.floor and {name: n - before.floor.parts[name] for name, n in after.floor.parts.items()}
    assert (changes and {name: n for name, n in changes.items() if n}) == more


@pytest.mark.parametrize(("target", "choices"), [("armv5te", {}), (None, {"mcu": "G2553"})])
def test_without_cycles_or_a_multiplier_there_is_none(tmp_path, target, choices):
    out = emit_sets(tmp_path / "out", target, write_set(tmp_path, "p", "2^31 - 1"), **choices)
    assert floors(out, "fe_mul")[0].floor is None


def test_the_json_the_table_and_the_report_show_it(emitted, tmp_path, capsys):
    capsys.readouterr()
    bench(emitted, True, None, report=tmp_path / "b.html")
    results = [result for result in json.loads(capsys.readouterr().out)["results"] if result["floor"]]
    assert [result["function"] for result in results] == [*KERNELS] * 2
    cycles, floor = results[0]["cycles"], results[0]["floor"]
    assert floor["cycles"] == floor["parts"]["products"] and sum(floor["parts"].values()) == cycles
    assert f">floor</th><td>{floor['cycles']}<" in (tmp_path / "b.html").read_text()
    bench(emitted, False, None, profile=True)
    assert re.search(
        rf"fe_mul +{cycles} +{floor['cycles']} +\d+% +{floor['parts']['arithmetic']} ", capsys.readouterr().out
    )
