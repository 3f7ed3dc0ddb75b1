"""The instruction table against Unicorn, which shares nothing with it."""

from random import Random

import pytest

from fieldgen.backends.arm import abi, isa
from fieldgen.backends.arm.isa import LR, SP
from fieldgen.backends.arm.printing import listing
from fieldgen.backends.arm.run.interpreter import Interpreter
from fieldgen.backends.arm.selection import Arm
from fieldgen.backends.shared.run32.cpu import FLAGS, RETURN_ADDRESS
from fieldgen.interface.functions import Function
from fieldgen.machine.load_store import instruction
from tests.backends.arm.emulated import TOP, emulated, in_cells
from tests.backends.arm.samples import EVERY_CHIP, GENERAL, OPERATIONS, sample

SAMPLES, STATES = 12, 6


def edgy_bits(random, bits):
    return random.choice((0, 1, 2**bits - 1, 2 ** (bits - 1), *(random.getrandbits(bits) for _ in range(5))))


@pytest.mark.parametrize("chip", EVERY_CHIP.values(), ids=EVERY_CHIP)
def test_every_computation_gives_what_unicorn_does(chip, tmp_path):
    random = Random(1)
    operations = [op for op in OPERATIONS if op.compute and isa.is_available(op, chip)]
    steps = [sample(random, chip, operation, []) for operation in operations * SAMPLES]
    # Unicorn reads only two bits of WALIGNI's count, and gets 0 wrong. The kernels use 1 alone.
    steps = [step for step in steps if step.operation is not isa.WALIGNI or step.operands[-1] in (1, 2, 3)]
    codes = [[step, instruction(isa.BX, LR)] for step in steps if LR not in isa.registers_of(step)[1]]
    routines = {f"f{i}": Arm(chip).routine(Function("", {}, ""), "", code) for i, code in enumerate(codes)}
    texts = {name: "\n".join(listing(routine.code, chip, "")) for name, routine in routines.items()}
    unicorn, interpreter = emulated(chip, tmp_path, **texts), Interpreter(chip, routines, {})
    interpreter.compiles_after = STATES // 2  # so that the later runs are of compiled code
    for name, routine in routines.items():
        step = routine.code[0]
        for _ in range(STATES):
            values = {register: edgy_bits(random, 32) for register in GENERAL}
            values |= {r: edgy_bits(random, 64) for registers in abi.vector_registers(chip) for r in registers}
            if step.operation in (isa.WSLLD, isa.WSRLD):
                values[step.operands[2]] = random.randrange(64)
            before = in_cells(values) | {SP: TOP, LR: RETURN_ADDRESS | chip.is_thumb, FLAGS: random.getrandbits(4)}
            theirs, ours = (cpu.run(name, before).registers for cpu in (unicorn, interpreter))
            assert ours.pop(FLAGS) & 2 == theirs[FLAGS] & 2, texts[name]
            assert ours == {register: theirs[register] for register in ours}, texts[name]
