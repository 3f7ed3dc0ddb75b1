"""A small core in the manner of RV32, with no flags. It is all that a back end writes to get both kinds of run."""

from types import SimpleNamespace

from fieldgen.backends.shared.reading import Assembly, Listing
from fieldgen.backends.shared.symbolic_load_store import LoadStoreRun
from fieldgen.machine.core import Convention
from fieldgen.machine.interpreter import BaseInterpreter
from fieldgen.machine.load_store import LABEL, ONES, Instruction, Operation, Register
from fieldgen.machine.load_store_core import LoadStoreCore

RA, SP, S0, A0, A1, A2, T0, T1 = REGISTERS = [Register("r", number) for number in range(8)]
OPERANDS, STACK = range(0x1000, 0x1100), range(0x2000, 0x2100)

MV = Operation("mv", "wo", lambda x: x)
ADD = Operation("add", "wro", lambda x, y: x + y & ONES)
SUB = Operation("sub", "wro", lambda x, y: x + (ONES - y) + 1 & ONES)
SLTU = Operation("sltu", "wrr", lambda x, y: y + (ONES - x) >> 32)
LW, SW, LA = Operation("lw", "wA"), Operation("sw", "rA"), Operation("la", "w=")
BNEZ, CALL, RET = Operation("bnez", "rL"), Operation("call", "S"), Operation("ret", "")
FLOWS = {LABEL: "label", BNEZ: "branch", CALL: "call", RET: "return"}


class Core(LoadStoreCore):
    stack_register, link_register = SP, RA
    convention = Convention(
        word_bits=32,
        register_bits=32,
        arguments=lambda kinds: [[A0], [A1], [A2]][: len(kinds)],
        result=[A0],
        scratch=[RA, A0, A1, A2, T0, T1],
        preserved={S0: "s0"},
        stack_alignment=16,
    )

    @staticmethod
    def control(instruction):
        return FLOWS.get(instruction.operation, "plain"), instruction.operands[-1] if instruction.operands else None

    def condition(self, branch):
        return self.registers[branch.operands[0]] + ONES >> 32

    def unlink(self, instruction):
        return (self.registers[RA],)

    def execute(self, instruction):
        operation, (register, *others) = instruction
        if operation.compute:
            self._compute(*instruction)
        elif operation is LA:
            self._write(register, self.address_of(others[0]))
        elif operation is LW:
            self._write(register, self.load(self.registers[others[0].base] + others[0].offset, 4))
        else:
            self.store(self.registers[others[0].base] + others[0].offset, 4, self.registers[register])


class Interpreter(BaseInterpreter, Core):
    return_instruction = Instruction(RET)

    def __init__(self, routines, constants):
        super().__init__({name: SimpleNamespace(code=code) for name, code in routines.items()}, OPERANDS, STACK, None)
        self._place_constants(constants, STACK.stop)

    def run(self, name, *arguments):
        self.registers = dict.fromkeys(REGISTERS, 0x77) | dict(zip((A0, A1, A2), arguments, strict=False))
        self.registers[SP] = STACK.stop
        return self._run(name, STACK.stop)

    def _cycles_of(self, instruction, previous, is_taken=False):
        return 1 + (instruction.operation is LW) + 2 * is_taken


class Processor(LoadStoreRun, Core):
    moves, offsets = (MV,), {ADD: 1, SUB: -1}

    def __init__(self, routines, constants, world):
        listings = {
            name: Listing(f"{name}.S", code, list(range(1, len(code) + 1)), True, None)
            for name, code in routines.items()
        }
        super().__init__(Assembly(listings, constants, {}, []), world, indexes_constants=False, yields=False)
