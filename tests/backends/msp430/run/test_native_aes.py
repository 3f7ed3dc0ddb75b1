"""The AES accelerator: its results against OpenSSL's, its busy times, its faults, and what it is left holding."""

from collections.abc import Callable
from functools import cache
from random import Random

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from fieldgen.backends.base import Build
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.configuration import configure
from fieldgen.backends.msp430.parts import parts
from fieldgen.backends.msp430.run.caller import Caller
from fieldgen.backends.msp430.run.cpu import OPERANDS
from fieldgen.backends.msp430.run.harness import open_harness
from fieldgen.backends.msp430.run.native import NativeCpu
from fieldgen.backends.shared.image import Image
from fieldgen.interface.choices import Choices
from fieldgen.interface.functions import Function
from fieldgen.plan.aes import FORWARD, product
from fieldgen.support.errors import BadInput, MachineFault
from tests.backends.msp430.run.snippets import CPUXV2, assemble, call

CC430, FR5969 = (configure(None, Choices(mcu=name))[0] for name in ("CC430F5137", "FR5969"))
on_both_chips = pytest.mark.parametrize("chip", [CC430, FR5969], ids=lambda chip: chip.part)

CTL0, CTL1, STAT, KEY, DIN, DOUT, XDIN, XIN = (f"&{address}" for address in range(0x9C0, 0x9D0, 2))
BUSY, KEYWR, DINWR, DOUTRD = 1, 2, 4, 8
SWRST, RDYIFG = 0x80, 0x100
KEY_AT, INPUT_AT, OUTPUT_AT = range(OPERANDS.start, OPERANDS.start + 48, 16)


def put(register: str, address: int, step: int = 2) -> str:
    return "".join(f"mov{'.b' * (step == 1)} &{address + n}, {register};" for n in range(0, 16, step))


def get(address: int = OUTPUT_AT, step: int = 2) -> str:
    return "".join(f"mov{'.b' * (step == 1)} {DOUT}, &{address + n};" for n in range(0, 16, step))


def begin(operation: int) -> str:
    return f"mov #{SWRST}, {CTL0}; mov #{operation}, {CTL0};"


def start(operation: int, step: int = 2) -> str:
    return begin(operation) + put(KEY, KEY_AT, step) + put(DIN, INPUT_AT, step) * (operation != 2)


WAIT = f"1: bit #{BUSY}, {STAT}; jnz 1b;"
REUSE_KEY = f"bis #{KEYWR}, {STAT};"
ENCRYPTED = start(0) + WAIT


def encrypt(key: bytes, block: bytes) -> bytes:
    return Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(block)


def decrypt(key: bytes, block: bytes) -> bytes:
    return Cipher(algorithms.AES(key), modes.ECB()).decryptor().update(block)


def encrypt_twice(key: bytes, block: bytes) -> bytes:
    return encrypt(key, encrypt(key, block))


RESULTS: dict[str, tuple[str, Callable[[bytes, bytes], bytes]]] = {
    "encrypt": (ENCRYPTED + get(), encrypt),
    "encrypt by bytes": (start(0, 1) + WAIT + get(step=1), encrypt),
    "key by bytes and input by words": (begin(0) + put(KEY, KEY_AT, 1) + put(DIN, INPUT_AT) + WAIT + get(), encrypt),
    "input before key": (begin(0) + put(DIN, INPUT_AT) + put(KEY, KEY_AT) + WAIT + get(), encrypt),
    "key set again while busy": (start(0) + REUSE_KEY + WAIT + get(), encrypt),
    "result read twice": (ENCRYPTED + get(KEY_AT) + get(), encrypt),
    "second block": (ENCRYPTED + get() + put(DIN, OUTPUT_AT) + WAIT + get(), encrypt_twice),
    "output as input": (ENCRYPTED + f"bis #{DINWR}, {STAT};" + WAIT + get(), encrypt_twice),
    "second key": (
        ENCRYPTED + put(KEY, INPUT_AT) + put(DIN, KEY_AT) + WAIT + get(),
        lambda key, block: encrypt(block, key),
    ),
    "decrypt": (start(1) + WAIT + get(), decrypt),
    "decrypt a second block": (start(1) + WAIT + get() + put(DIN, INPUT_AT) + WAIT + get(), decrypt),
    "derived key kept": (start(2) + WAIT + f"mov #3, {CTL0};" + put(DIN, INPUT_AT) + REUSE_KEY + WAIT + get(), decrypt),
    "derived key loaded": (start(2) + WAIT + get(KEY_AT) + start(3) + WAIT + get(), decrypt),
    "key after a reset": (
        ENCRYPTED + begin(0) + REUSE_KEY + put(DIN, INPUT_AT) + WAIT + get(),
        lambda _, block: encrypt(bytes(16), block),
    ),
}

# Each leaves a register's value in r4.
READINGS = {
    "counts key bytes": (begin(0) + f"mov.b r5, {KEY};" * 3 + f"mov {STAT}, r4", 0x30),
    "counts input bytes": (begin(0) + put(KEY, KEY_AT) + f"mov r5, {DIN}; mov {STAT}, r4", 0x200 | KEYWR),
    "counts output bytes": (ENCRYPTED + f"mov {DOUT}, r5;" * 3 + f"mov.b {STAT}+1, r4", 0x60),
    "waits for a key": (begin(0) + put(DIN, INPUT_AT) + f"mov {STAT}, r4", DINWR),
    "busy": (start(0) + f"mov {STAT}, r4", BUSY | KEYWR),
    "all read": (ENCRYPTED + get() + f"mov {STAT}, r4", KEYWR | DOUTRD),
    "same operation": (ENCRYPTED + get() + f"mov #0, {CTL0}; mov {STAT}, r4", KEYWR | DOUTRD),
    "other operation": (ENCRYPTED + get() + f"mov.b #1, {CTL0}; mov {STAT}, r4", 0),
    "not ready": (start(1) + f"mov {CTL0}, r4", 1),
    "ready": (start(1) + WAIT + f"mov {CTL0}, r4", RDYIFG | 1),
    "ready until read": (start(1) + WAIT + f"mov {DOUT}, r5; mov {CTL0}, r4", 1),
    "ready until cleared": (start(1) + WAIT + f"clr.b {CTL0}+1; mov {CTL0}, r4", 1),
    "key cannot be read": (ENCRYPTED + f"mov {KEY}, r4", 0),
    "reset keeps the operation": (start(1) + WAIT + f"bis #{SWRST}, {CTL0}; mov {CTL0}, r4", 1),
    "reset while busy": (start(0) + f"bis #{SWRST}, {CTL0}; mov {STAT}, r4", 0),
    "reset within a pass": (begin(0) + f"mov r5, {KEY}; mov r5, {DIN}; bis #{SWRST}, {CTL0}; mov {STAT}, r4", 0),
}

FAULTS = [
    (CC430, start(0) + f"mov r4, {KEY}", "write of AESAKEY while the AES accelerator is busy"),
    (CC430, start(0) + f"mov r4, {DIN}", "write of AESADIN while the AES accelerator is busy"),
    (CC430, start(0) + f"mov {DOUT}, r4", "read of AESADOUT while the AES accelerator is busy, 164 cycles early"),
    (CC430, start(0) + f"mov #1, {CTL0}", "change of the operation while"),
    (CC430, start(0) + f"bic #{KEYWR}, {STAT}", "change of AESKEYWR while"),
    (CC430, start(0) + f"bis #{DINWR}, {STAT}", "change of AESDINWR while"),
    (CC430, f"mov r4, {KEY}; mov.b r4, {KEY}", "mixed in one pass through AESAKEY"),
    (CC430, f"mov.b r4, {DIN}; mov r4, {DIN}", "mixed in one pass through AESADIN"),
    (CC430, ENCRYPTED + f"mov.b {DOUT}, r4; mov {DOUT}, r4", "mixed in one pass through AESADOUT"),
    (CC430, f"mov.b r4, {KEY}+1", "high byte of AESAKEY"),
    (CC430, f"mov r4, {DOUT}", "AESADOUT, which is read-only"),
    (CC430, put(DIN, INPUT_AT) + f"mov {DOUT}, r4", "no operation has run"),
    (CC430, ENCRYPTED + f"mov {DOUT}, r4; mov r4, {DIN}", "before all of the last result was read"),
    (CC430, f"mov r4, {KEY}; mov #1, {CTL0};" + REUSE_KEY, "AESKEYWR is set after only part"),
    (CC430, f"mov r4, {DIN}; bis #{DINWR}, {STAT}", "AESDINWR is set after only part"),
    (CC430, begin(2) + f"mov r4, {DIN}", "only derives a key"),
    (CC430, begin(2) + f"bis #{DINWR}, {STAT}", "only derives a key"),
    (CC430, f"mov #0x1000, {CTL0}", "the ready interrupt"),
    (CC430, f"mov #4, {CTL0}", "a reserved bit"),
    (CC430, f"mov r4, {XDIN}", "AESAXDIN, which this part's AES accelerator lacks"),
    (FR5969, f"mov #4, {CTL0}", "a key of more than 128 bits"),
    (FR5969, f"mov #8, {CTL0}", "a key of more than 128 bits"),
    (FR5969, f"mov #0x8000, {CTL0}", "a DMA mode"),
    (FR5969, f"mov #0x20, {CTL0}", "a DMA mode"),
    (FR5969, f"mov r4, {CTL1}", "AESACTL1, which is not modelled"),
    (FR5969, f"mov r4, {XDIN}", "AESAXDIN, which is not modelled"),
    (FR5969, f"mov r4, {XIN}", "AESAXIN, which is not modelled"),
    (FR5969, f"mov {XIN}+2, r4", "unmapped memory at 0x09d0"),
    (CPUXV2, f"mov r4, {KEY}", "write of AESAKEY, but this part has no AES accelerator"),
    (CPUXV2, f"mov {STAT}, r4", "read of AESASTAT, but this part has no AES accelerator"),
]

BUSY_CYCLES = {CC430: (167, 214, 52, 167), FR5969: (168, 215, 53, 168)}


def status_after(operation: int, cycles: int) -> str:
    """An absolute operand is read in cycle 3 of its instruction."""
    return start(operation) + "nop;" * (cycles - 3) + f"mov {STAT}, r4"


CALLED = {
    "untouched": "nop",
    "leaves_key": ENCRYPTED + get(),
    "resets": ENCRYPTED + get() + begin(0),
    "control": f"mov {CTL0}, r12",
    "keeps_key_length": f"bis #{SWRST}, {CTL0}; mov r4, {KEY}",
}

SNIPPETS = [
    *(code for code, _ in (*RESULTS.values(), *READINGS.values())),
    *(code for _, code, _ in FAULTS),
    *(
        status_after(n, cycles - 1 + late)
        for row in BUSY_CYCLES.values()
        for n, cycles in enumerate(row)
        for late in (0, 1)
    ),
    start(2) + WAIT + get(),
]


@cache
def image() -> Image:
    """One for all tests and chips, since linking takes longer than any run."""
    routines = {f"f{n}": code for n, code in enumerate(SNIPPETS)} | {
        f"fg_{name}": code for name, code in CALLED.items()
    }
    return assemble(CPUXV2, {name: f"{code}; ret" for name, code in routines.items()})


def symbol(code: str) -> str:
    return f"f{SNIPPETS.index(code)}"


@on_both_chips
@pytest.mark.parametrize("name", RESULTS)
def test_results(chip: Chip, name: str) -> None:
    (code, reference), cpu, generator = RESULTS[name], NativeCpu(chip, image()), Random(name)
    for _ in range(20):
        key, block = generator.randbytes(16), generator.randbytes(16)
        cpu.write(KEY_AT, key + block)
        cpu.soil_aes(generator)
        call(cpu, symbol(code))
        assert cpu.read(OUTPUT_AT, 16) == reference(key, block)


def test_the_derived_key_is_the_last_round_key() -> None:
    cpu, schedule = NativeCpu(CC430, image()), bytearray(Random(0).randbytes(16))
    cpu.write(KEY_AT, bytes(schedule))
    call(cpu, symbol(start(2) + WAIT + get()))
    constant = 1
    while len(schedule) < 11 * 16:
        word = schedule[-4:]
        if len(schedule) % 16 == 0:
            word = (word[1:] + word[:1]).translate(FORWARD.sbox)
            word[0], constant = word[0] ^ constant, product(constant, 2)
        schedule += bytes(x ^ y for x, y in zip(schedule[-16:-12], word, strict=True))
    assert cpu.read(OUTPUT_AT, 16) == schedule[-16:]


@on_both_chips
@pytest.mark.parametrize("operation", range(4))
def test_busy_time(chip: Chip, operation: int) -> None:
    cpu, cycles = NativeCpu(chip, image()), BUSY_CYCLES[chip][operation]
    seen = [call(cpu, symbol(status_after(operation, time))).registers[4] & BUSY for time in (cycles - 1, cycles)]
    assert seen == [BUSY, 0]


@pytest.mark.parametrize("name", READINGS)
def test_flags_and_counters(name: str) -> None:
    (code, expected), cpu = READINGS[name], NativeCpu(FR5969, image())
    cpu.write(KEY_AT, Random(0).randbytes(32))
    assert call(cpu, symbol(code), r4=0xFFFF).registers[4] == expected


@pytest.mark.parametrize(("chip", "code", "message"), FAULTS, ids=[message for _, _, message in FAULTS])
def test_faults(chip: Chip, code: str, message: str) -> None:
    with pytest.raises(MachineFault, match=message):
        call(NativeCpu(chip, image()), symbol(code))


def residue(name: str, key: bytes, seed: int = 0) -> bytes:
    caller = Caller(NativeCpu(CC430, image()), "fg_")
    caller.write(KEY_AT, key + bytes(16))
    left = caller.call(Function(name, {}, ""), [], Random(seed)).residue
    assert left
    return left


def test_the_residue_has_key_and_state_until_a_reset() -> None:
    key, other = Random(1).randbytes(16), Random(2).randbytes(16)
    assert residue("leaves_key", key).endswith(key + encrypt(key, bytes(16)))
    assert residue("resets", key).endswith(bytes(32))
    assert residue("resets", key) == residue("resets", other)


def test_a_call_finds_a_key_and_a_state_that_only_the_noise_decides() -> None:
    first, again, second = (residue("untouched", bytes(16), seed)[-32:] for seed in (0, 0, 1))
    assert first == again
    assert first[:16] != second[:16] and first[16:] != second[16:]


@pytest.mark.parametrize(("chip", "settings"), [(CC430, 4), (FR5969, 12)])
def test_a_call_finds_any_operation_and_key_length(chip: Chip, settings: int) -> None:
    caller, noise = Caller(NativeCpu(chip, image()), "fg_"), Random(0)
    assert {caller.call(Function("control", {}, ""), [], noise).returned for _ in range(200)} == set(range(settings))


def test_a_reset_does_not_undo_the_last_users_key_length() -> None:
    caller, noise = Caller(NativeCpu(FR5969, image()), "fg_"), Random(0)
    with pytest.raises(MachineFault, match="its last user's key of more than 128 bits"):
        for _ in range(20):
            caller.call(Function("keeps_key_length", {}, ""), [], noise)


def test_which_parts_have_an_accelerator() -> None:
    for name, part in parts().items():
        if name.startswith(("CC430", "MSP430FR50", "MSP430FR59", "MSP430FR60", "MSP430FR69")):
            assert part.aes and part.aes.is_aes256 == part.has_fram, name
        elif name.startswith(("MSP430FR57", "MSP430FR58", "MSP430FR68", "MSP430F5", "MSP430G")):
            assert not part.aes, name
    assert parts()["MSP430F6779"].aes == CC430.aes
    assert not parts()["MSP430F67791"].aes


def test_only_a_named_part_has_one() -> None:
    assert configure(None, Choices(mcu="FR5969", multiplier="none"))[0].aes
    assert not configure(None, Choices(cpu="msp430xv2", multiplier="32@0x4c0", fram=True))[0].aes


@on_both_chips
@pytest.mark.parametrize("multiplier", [None, "none"])
def test_mspsim_refuses_the_part(chip: Chip, multiplier: str | None) -> None:
    chip, _ = configure(None, Choices(mcu=chip.part, multiplier=multiplier))
    with (
        pytest.raises(BadInput, match=f"mspsim cannot judge code for the {chip.part}.*Use the native simulator"),
        open_harness(chip, [], Build(simulator="mspsim")),
    ):
        pass
