"""The small kernels of the C runtime."""

from itertools import pairwise

from fieldgen.backends.arm import abi, isa
from fieldgen.backends.arm.builder import Builder
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.kernels.binary import limbs
from fieldgen.backends.arm.kernels.numbers import Chain
from fieldgen.backends.arm.values import Value, Word
from fieldgen.machine.load_store import WORD_BITS, WORD_BYTES, Address, Instruction, Register, Shifted, instruction
from fieldgen.plan.curves.kernels import Scan, TauStep

_MOST_GATHERED_WORDS, _MOST_GATHERED_LIMBS = 6, 20  # that stay in registers while the table passes by


def _in_equal_parts(count: int, most: int) -> list[range]:
    size = -(-count // -(-count // most))
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


def _is_wanted(b: Builder, countdown: Value) -> Value:
    """All ones in the one pass where it is 0."""
    b.emit(isa.SUBS, countdown, countdown, 1)
    b.emit(isa.SBC, mask := Value(), countdown, countdown)
    return mask


def scan(b: Builder, shape: Scan) -> None:
    """Where the multiplier takes one cycle, it adds an entry times 0 or 1 in one instruction."""
    multiplies = b.chip.has_cycles
    for part in _in_equal_parts(shape.words, _MOST_GATHERED_WORDS):
        b.phase(f"words {part[0]} to {part[-1]} of every entry")
        entry, countdown = (b.variable(b.arguments[name]) for name in ("table", "index"))
        gathered = [b.variable(0) for _ in part]
        with b.loop(shape.entries):
            mask = _is_wanted(b, countdown)
            choice = b.compute(isa.AND, mask, 1) if multiplies else mask
            words = [Value(home=Address(entry, WORD_BYTES * index)) for index in part]
            for index, (total, word) in enumerate(zip(gathered, words, strict=True)):
                if index % b.chunk == 0:
                    b.fetch(words[index : index + b.chunk])
                if multiplies:  # the high half stays as it is, so any register will do for it
                    b.emit(isa.UMLAL, total, countdown, word, choice)
                else:
                    b.emit(isa.ORR, total, total, b.compute(isa.AND, word, choice))
            b.emit(isa.ADD, entry, entry, WORD_BYTES * shape.words)
        b.store("entry", gathered, part[0])


def scan_on_neon(b: Builder, shape: Scan) -> None:
    """For entries of whole limbs."""
    for part in _in_equal_parts(shape.words // 2, _MOST_GATHERED_LIMBS):
        entry, countdown = (b.variable(b.arguments[name]) for name in ("table", "index"))
        gathered = {start: limbs.vector(b, isa.VMOV_BYTES, 0) for start in part[::2]}
        with b.loop(shape.entries):
            mask = limbs.vector(b, isa.VDUP, _is_wanted(b, countdown))
            homes = {start: Address(entry, limbs.LIMB_BYTES * start) for start in gathered}
            row = [Value("q", home=home, halves=min(part.stop - start, 2)) for start, home in homes.items()]
            for index, (total, pair) in enumerate(zip(gathered.values(), row, strict=True)):
                if index % b.chunk == 0:
                    b.fetch(row[index : index + b.chunk])
                b.emit(isa.VBIT, total, pair, mask)
            b.emit(isa.ADD, entry, entry, WORD_BYTES * shape.words)
        for index, limb in zip(
            part, (half for whole in gathered.values() for half in limbs.halves(whole)), strict=False
        ):
            b.emit(isa.VSTR, limb, Address(b.arguments["entry"], limbs.LIMB_BYTES * index))


def tau_step(b: Builder, shape: TauStep) -> None:
    n, r = shape.words, b.operand("r", 2 * shape.words)

    def extended(name: str) -> list[Word]:
        return [b.arguments[name], *[b.held(Shifted(b.arguments[name], "asr", WORD_BITS - 1))] * (n - 1)]

    b.phase("r0 = (r0 - x) / 2")
    even = [b.held(word) for word in Chain(b).subtract(r[:n], extended("x"))]
    halves = [
        b.compute(isa.ORR, Shifted(low, "lsr", 1), Shifted(high, "lsl", WORD_BITS - 1)) for low, high in pairwise(even)
    ]
    halves.append(b.held(Shifted(even[-1], "asr", 1)))
    b.phase(f"(r0, r1) = (y - r1 {'+-'[shape.mu < 0]} r0, r0)")
    rest, chain = list(Chain(b).subtract(extended("y"), r[n:])), Chain(b)
    b.store("r", (chain.add if shape.mu > 0 else chain.subtract)(rest, halves))
    b.store("r", halves, n)


def clear(chip: Chip) -> list[Instruction]:
    zero, *others, _ = abi.SCRATCH
    code = [instruction(isa.SUBS, zero, zero, zero), *(instruction(isa.MOV, register, 0) for register in others)]
    vectors, _ = abi.vector_registers(chip)
    if chip.vectors == "neon":
        return code + [instruction(isa.VMOV_BYTES, Register("q", d.number // 2), 0) for d in vectors[::2]]
    return code + [instruction(isa.TMCRR, register, zero, zero) for register in vectors]
