"""The sizes and references that the back ends state, against what an assembler makes of their text."""

import pytest

from fieldgen.backends.registry import find_target
from fieldgen.backends.units import Section, assembly_units
from fieldgen.codegen.field_code import Needs
from fieldgen.emitter.fitting.fit import search_for
from fieldgen.emitter.fitting.sections import kept
from fieldgen.plan.curves.kernels import Scan, TauStep
from fieldgen.sets import BinaryField, PrimeField, load_any
from tests.support import NO_CONTEXT
from tools.calibration.measuring import TOOLCHAINS
from tools.calibration.objects import read_object


def all_kinds_of_units(target, goal):
    fields = [
        target.emit_field("p", PrimeField(2**61 - 1), Needs(goal)),
        target.emit_field("b", BinaryField((71, 6, 0)), Needs(goal, kept_tables=True, bare_routines=True)),
    ]
    files = {**target.shared_files(fields), **target.kernel_files([Scan(4, 6), TauStep(3, 1)], goal)}
    for each in (*fields, *filter(None, (target.primitive(name, goal) for name in ("aes", "hummingbird2")))):
        files |= each.files
    return assembly_units(files)


@pytest.mark.parametrize("goal", ["speed", "size"])
@pytest.mark.parametrize("name", ["msp430x-mpy32", "avr", "cortex-m4", "armv5te"])
def test_units_state_the_sections_that_the_assembler_makes(name, goal, tmp_path):
    target = find_target(name)
    toolchain = TOOLCHAINS[target.runtime_plan.architecture](target.chip, tmp_path)
    for index, unit in enumerate(all_kinds_of_units(target, goal)):
        (path := tmp_path / f"unit{index}.S").write_text(unit.text(NO_CONTEXT))
        assembled = read_object(toolchain.compile(path, []), "")
        symbols = {key: next(s for s in section.symbols if s.startswith("fg_")) for key, section in assembled.items()}
        assert unit.sections == {
            symbols[key]: Section(section.size, {symbols.get(used, used) for used in section.uses - {key}})
            for key, section in assembled.items()
        }


def test_a_linker_keeps_what_the_roots_reach():
    sections = {"a": Section(2, {"b", "hook"}), "b": Section(4, {"a", "c"}), "c": Section(8), "d": Section(16, {"a"})}
    assert kept(sections, ["a", "in_c"]) == {"a": 2, "b": 4, "c": 8}


def test_fitting_prints_no_instruction(monkeypatch):
    target, printed = find_target("cortex-m4"), []
    monkeypatch.setattr(target.writer_type, "listing", lambda self, routine, prefix: printed.append(routine) or [])
    search = search_for(target, (), [load_any("secp160r1")], lambda parameters: ["ecdh"], [])
    assert search.ordinary("size").flash > 0
    assert not printed
    assembly_units(target.kernel_files([], "size"))[0].text(NO_CONTEXT)
    assert printed
