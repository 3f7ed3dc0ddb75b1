import json
import re

import pytest

from fieldgen.bench.measurement import Result
from fieldgen.bench.operating_point import parse_clock
from fieldgen.commands.bench import bench
from fieldgen.interface import functions as fn
from fieldgen.interface.manifest import read_manifest
from fieldgen.support.errors import BadInput, CheckFailed
from tests.runtime.library import emit_protocols
from tests.support import edit_routine, emit_sets, fieldgen, write_set


def test_json_reports_the_files_as_they_are(emitted):
    edit_routine(emitted / "fg_dense_field.S", "fg_dense_fe_add", r"\A", "    nop\n")
    report = json.loads(fieldgen("bench", emitted, "--json", cwd=emitted).stdout)
    assert (report["target"], report["timing"]) == ("msp430x-mpy32", "exact")
    results = {(result["set"], result["function"]): result for result in report["results"]}
    assert len(results) == 2 * len(fn.PRIME_FUNCTIONS)
    for entry in read_manifest(emitted).sets:
        stated, measured, nops = entry.routines["fe_add"], results[entry.name, "fe_add"], entry.name == "dense"
        assert (measured["cycles"], measured["flash"]) == (stated.cycles + nops, stated.size + 2 * nops)
        assert 0 < measured["instructions"] < measured["cycles"]
        assert all(results[entry.name, f.name]["stack"] == entry.routines[f.name].stack for f in fn.PRIME_FUNCTIONS)
        assert results[entry.name, "fe_equal"]["flash"] == sum(
            entry.routines[name].size for name in ("fe_equal", "fe_sub", "fe_is_zero")
        )


def test_a_figure_stands_beside_the_baseline_of_its_prime(tmp_path, capsys):
    out = emit_sets(tmp_path / "out", "msp430x", write_set(tmp_path, "x", "0x240000006ED000007FE9C000419FEC800CA035C7"))
    capsys.readouterr()
    bench(out, as_json=False, clock="16 MHz")
    row = next(line.split() for line in capsys.readouterr().out.splitlines() if line.startswith("fe_mul_wide"))
    cycles = read_manifest(out).sets[0].routines["fe_mul_wide"].cycles
    assert (row[1], row[2], row[5], row[6]) == (f"{cycles:,}", f"{cycles / 16e3:.3f}", "1,299", f"{cycles / 1299:.3f}")


@pytest.mark.parametrize(
    ("cycles", "ceiling", "verdict"),
    [
        (1000, 1100, ""),
        (1001, None, "missed"),
        (1100, 1100, "missed, within the ceiling of 1,100"),
        (1101, 1100, "missed, over the ceiling of 1,100"),
    ],
)
def test_a_figure_above_its_baseline_is_marked(cycles, ceiling, verdict):
    assert Result("x", "fe_mul", cycles, None, None, None, baseline=1000, baseline_ceiling=ceiling).verdict == verdict


def test_a_miss_is_named_beside_the_mean_and_a_ceiling_does_not_hide_it(tmp_path, capsys):
    bench(emit_sets(tmp_path, "avr", "k163", "secp160r1"), as_json=False, clock=None)
    printed = capsys.readouterr().out
    assert "Aranha et al. 2010; missed, over the ceiling of 95,000" in printed
    assert re.search(r"Over their baselines: k163 fe_inv \(1\.\d+\), secp160r1 fe_mul_wide \(1\.\d+\)\n", printed)


def test_their_flash_stands_beside_ours(tmp_path, capsys):
    bench(emit_protocols(tmp_path, "cortex-m4", "secp256r1", only=["ecdh"]), as_json=False, clock=None)
    (row,) = (line for line in capsys.readouterr().out.splitlines() if line.startswith("ecdh "))
    assert "869,272" in row and "9,132 for keygen+ecdsa_sign+ecdsa_verify+ecdh" in row


def test_protocols_have_a_profile_a_yield_gap_and_the_published_sum(tmp_path, capsys):
    out = emit_protocols(tmp_path, "msp430", "secp160k1", only=["keygen", "mqv"], hook="feed")
    capsys.readouterr()
    bench(out, as_json=True, clock="8MHz")
    results = {result["function"]: result for result in json.loads(capsys.readouterr().out)["results"]}
    key, agreement, both = (results[name] for name in ("public_key", "mqv_agree", "public_key+mqv_agree"))
    assert (both["cycles"], both["baseline"]) == (key["cycles"] + agreement["cycles"], 5_840_000)
    assert max(key["flash"], agreement["flash"]) < both["flash"] < key["flash"] + agreement["flash"]
    assert sum(key["profile"].values()) == key["cycles"] and next(iter(key["profile"])).endswith("_bare_part_mul_apart")
    assert {result["proved_share"] for result in results.values()} == {None}
    assert results["fe_mul"]["yield_gap"] == results["fe_mul"]["cycles"] < key["yield_gap"] < 100_000


def test_portable_c_has_no_timing_and_nothing_to_prove(tmp_path):
    out = emit_protocols(tmp_path, "c", "mote159")
    report = json.loads(fieldgen("bench", out, "--json", cwd=out).stdout)
    assert report["timing"] == "none" and {result["cycles"] for result in report["results"]} == {None}
    profiled = fieldgen("bench", out, "--profile", cwd=out).stdout
    assert "xdh_public_key" in profiled and "proved" not in profiled
    assert fieldgen("test", out, "--cases", 10, cwd=out).returncode == 0
    proof = fieldgen("prove", out, cwd=out)
    assert proof.returncode == 1 and "nothing was proved" in proof.stderr


def test_wrong_code_is_not_timed(emitted):
    edit_routine(emitted / "fg_folded_field.S", "fg_folded_fe_zero", r"clr +", "inc ")
    with pytest.raises(CheckFailed, match="fe_zero is wrong"):
        bench(emitted, as_json=True, clock="8MHz")


def test_a_clock_needs_its_unit():
    assert [parse_clock(text) for text in ("8MHz", " 1.5 mhz", "32.768kHz", "50Hz")] == [8e6, 1.5e6, 32768, 50]
    for text in ("8", "0MHz", "-1MHz", "fast", "1,5MHz"):
        with pytest.raises(BadInput, match="8MHz"):
            parse_clock(text)


def test_it_says_whether_the_image_fits_the_part(tmp_path, capsys):
    for part, name in (("g2553", "k163"), ("g2231", "mote159"), ("fr5969", "mote159")):
        out = emit_sets(tmp_path / part, None, name, mcu=part, optimize="size")
        capsys.readouterr()
        bench(out, as_json=True, clock="8MHz")
        report = json.loads(capsys.readouterr().out)
        bench(out, as_json=False, clock="8MHz")
        table, notes = capsys.readouterr()
        (image,), functions = report["images"], report["results"]
        assert max(f["flash"] for f in functions) < image["flash"] < sum(f["flash"] for f in functions)
        assert image["fits"] == (part == "fr5969") == ("Above 8 MHz" in notes) != ("does not fit" in table)
        assert ("bytes of flash short" in table) == (part == "g2231")
        assert part != "g2553" or "even alone: k163 fe_inv" in table
    assert report["part"] == {"part": "MSP430FR5969", "flash": 48_000, "ram": 2048}
