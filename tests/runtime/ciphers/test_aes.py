"""The AES kernels in each form, against NIST's vectors and the cryptography package."""

import re
import shutil
from dataclasses import dataclass, field, replace
from random import Random

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography_vectors import open_vector_file

from fieldgen.backends.base import Build
from fieldgen.backends.portable import harness as host
from fieldgen.backends.registry import target_of
from fieldgen.checks import hashes
from fieldgen.checks.buffers import Placement, call_with_buffers
from fieldgen.commands.emitted import built
from fieldgen.emitter.runtime.cipher import _primitive
from fieldgen.interface.functions import Kind, foreign_function
from fieldgen.plan.aes import DECRYPT, ENCRYPT, EXPAND, INVERT
from fieldgen.proof.safety import Safety
from fieldgen.proof.verdicts import Outcome
from tests.runtime.library import AVR, MPY32, SANITIZERS, emit_protocols
from tests.support import swept

KERNELS = (EXPAND, INVERT, ENCRYPT, DECRYPT)
SCHEDULE_BYTES = 176
PORTABLE, GENERATED = "fg_aes_portable.c", "fg_aes.S"
# In C, each first takes the record of the stack.
MARKING = tuple(replace(function, parameters={"stack": Kind.STATE, **function.parameters}) for function in KERNELS)
STRICT = ("-std=c99", "-Wall", "-Wextra", "-Wconversion", "-Werror")


@dataclass(frozen=True)
class Form:
    target: str
    source: str
    options: dict = field(default_factory=dict)
    flags: tuple = ()
    cycles: tuple = ()  # the most for a block, each way
    flash: tuple = ()  # the most for encryption with its key expansion, and with decryption too

    def __str__(self):
        return "-".join([self.target, *(f"{key}={value}" for key, value in self.options.items()), *self.flags[:1]])


SIZE, LARGE = {"optimize": "size"}, {"memory_model": "large"}
FRAM = {"mcu": "msp430fr2433"}
USUAL = [
    Form("c", PORTABLE, flags=SANITIZERS),
    Form("cortex-m4", PORTABLE, cycles=(5000, 6600), flash=(2400, 3600)),
    Form("cortex-m4", PORTABLE, SIZE, ("-O0",)),
    Form(MPY32, PORTABLE, FRAM, ("-O0",)),
    Form(MPY32, GENERATED, cycles=(1750, 1750), flash=(2950, 5900)),
    Form(MPY32, GENERATED, SIZE, cycles=(4600, 6200), flash=(600, 1200)),
    Form("msp430x", GENERATED, LARGE),
    Form(AVR, GENERATED, cycles=(2280, 2850), flash=(900, 2250)),
    Form(AVR, GENERATED, SIZE, cycles=(2750, 3600), flash=(760, 1650)),
]
RARE = [
    *(
        Form(target, PORTABLE, options | goal, (level,))
        for target, options in (("c", {}), ("cortex-m4", {}), (MPY32, FRAM), (MPY32, FRAM | LARGE))
        for goal in ({}, SIZE)
        for level in ("-O0", "-O1", "-O2", "-O3", "-Os")
    ),
    *(Form(target, PORTABLE, flags=("-O2",)) for target in ("armv5te", "armv5te-wmmx", "armv7-neon")),
    *(
        Form(target, GENERATED, options | goal)
        for target, options in (
            ("msp430", {}),
            ("msp430", {"abi": "mspgcc"}),
            ("msp430x", {"assembler": "clang"}),
            (MPY32, LARGE),
            (MPY32, FRAM | {"allow_cache_leaks": True}),
            (AVR, {"mcu": "atmega328p"}),
            (AVR, {"mcu": "atmega2560"}),
        )
        for goal in ({}, SIZE)
    ),
]


class Kernels:
    def __init__(self, form, directory, manifest, harness):
        self.form, self.directory, self.manifest, self.harness = form, directory, manifest, harness
        self.target, self._noise = target_of(manifest), Random(0)
        self._functions = dict(zip(KERNELS, MARKING if form.source == PORTABLE else KERNELS, strict=True))
        if form.options.get("abi") == "mspgcc":  # the harness calls as the C around the kernels would
            self._functions = {f: foreign_function(f"eabi_fg_{f.name}", f.parameters) for f in KERNELS}
        self._machine = harness.load(None, *(function.name for function in self._functions.values())).machine

    def call(self, function, *inputs, in_place=False, key_offset=0):
        """Returns the outcome and the output."""
        out, *others = function.parameters
        arguments = {out: 16 if out == "out" else SCHEDULE_BYTES, **dict(zip(others, inputs, strict=True))}
        arguments["stack"] = b"\xff" * 8
        placement = Placement({"key": key_offset}, in_place)
        outcome, after = call_with_buffers(self._machine, self._functions[function], arguments, self._noise, placement)
        assert all(after.get(name, arguments[name]) == arguments[name] for name in others[in_place:])
        return outcome, after[out]

    def round_trip(self, key, plaintext, ciphertext, **placement):
        """Returns the outcome of each kernel."""
        expansion, schedule = self.call(EXPAND, key, key_offset=placement.pop("key_offset", 0))
        inversion, inverse = self.call(INVERT, schedule)
        encryption, encrypted = self.call(ENCRYPT, plaintext, schedule, **placement)
        decryption, decrypted = self.call(DECRYPT, ciphertext, inverse, **placement)
        assert (encrypted, decrypted) == (ciphertext, plaintext)
        return dict(zip(KERNELS, (expansion, inversion, encryption, decryption), strict=True))


@pytest.fixture(scope="module", params=[*USUAL, *map(swept, RARE)], ids=str)
def kernels(request, tmp_path_factory):
    form = request.param
    out = emit_protocols(tmp_path_factory.mktemp("aes") / "out", form.target, "aes_ctr", **form.options)
    assert {PORTABLE, GENERATED}.intersection(path.name for path in out.iterdir()) == {form.source}
    with pytest.MonkeyPatch.context() as patch:  # so that the host's driver offers the kernels
        patch.setattr(hashes, "FUNCTIONS", MARKING)
        patch.setattr(host, "_SHARED_HEADERS", ["kernels.h"])
        (out / "kernels.h").write_text('#define FG_PRIMITIVE_IN_C\n#include "fg_blocks.inc"\n')
        with built(out, Build(flags=form.flags)) as (manifest, harness):
            yield Kernels(form, out, manifest, harness)


def encrypted(key, block):
    return Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(block)


def known_answers(name):
    """As key, plaintext and ciphertext. The half for decryption repeats the half for encryption."""
    with open_vector_file(f"ciphers/AES/ECB/ECB{name}128.rsp", "r") as file:
        text = file.read().partition("[DECRYPT]")[0]
    rows = re.findall(r"KEY = (\w+)\s+PLAINTEXT = (\w+)\s+CIPHERTEXT = (\w+)", text)
    assert rows
    return [tuple(map(bytes.fromhex, row)) for row in rows]


def outcomes(kernels):
    """Of each kernel, for keys and blocks that differ as much as they can."""
    pairs = [(bytes(16), bytes(16)), (b"\xff" * 16, b"\xff" * 16), (Random(1).randbytes(16), Random(2).randbytes(16))]
    trips = [kernels.round_trip(key, block, encrypted(key, block)) for key, block in pairs]
    return {function: [trip[function] for trip in trips] for function in KERNELS}


def test_known_answers_of_the_cavp(kernels):
    """The two long files, which set one more bit in each row, are sampled except on the host."""
    step = 1 if kernels.form.target == "c" else 16
    for name, stride in (("GFSbox", 1), ("KeySbox", 1), ("VarKey", step), ("VarTxt", step)):
        for row in known_answers(name)[::stride]:
            kernels.round_trip(*row)


def test_random_keys_at_any_address_and_blocks_in_place(kernels):
    random = Random(3)
    for offset in range(8):
        key, block = random.randbytes(16), random.randbytes(16)
        kernels.round_trip(key, block, encrypted(key, block), key_offset=offset, in_place=True)


def test_secrets_decide_no_path_and_the_stack_is_as_stated(kernels):
    if kernels.form.target == "c":
        pytest.skip("the host shows neither")
    target, goal = kernels.target, kernels.manifest.optimize
    stated, deepest = _primitive("aes", target, goal).stack, 0
    options = kernels.form.options
    hides_from_fram = options.get("mcu", "").startswith("msp430fr") and not options.get("allow_cache_leaks")
    may_have_cache = hides_from_fram or kernels.form.target.startswith(("arm", "cortex"))
    for function, runs in outcomes(kernels).items():
        assert runs[0].path is not None
        assert (runs[0].addresses is not None) == may_have_cache
        assert len({(run.path, run.cycles, run.addresses) for run in runs}) == 1, function.name
        deepest = max(deepest, runs[0].stack)
    if options.get("abi") == "mspgcc":
        deepest -= 2  # the return address of the harness's adapter
    assert deepest == stated if kernels.form.source == GENERATED else deepest <= stated


def test_cycles_and_flash_keep_to_their_limits(kernels):
    """The first limit on flash leaves no room for a table of decryption."""
    if not (form := kernels.form).cycles:
        pytest.skip("no figure is published for it")
    runs = outcomes(kernels)
    for function, most in zip((ENCRYPT, DECRYPT), form.cycles, strict=True):
        assert runs[function][0].cycles <= most
    for functions, most in zip(((EXPAND, ENCRYPT), KERNELS), form.flash, strict=True):
        assert kernels.harness.flash([f"fg_{function.name}" for function in functions]) <= most


def test_the_prover_finds_the_assembly_safe_and_constant_time(kernels):
    if kernels.form.source != GENERATED:
        pytest.skip("the prover reads no C")
    code = kernels.target.parse([kernels.directory / GENERATED])
    verdicts = {function.name: Safety(code, f"fg_{function.name}").verdict(function).outcome for function in KERNELS}
    assert verdicts == {function.name: Outcome.SAFE for function in KERNELS}


def test_the_c_is_free_of_warnings_where_int_has_16_or_32_bits(kernels):
    if kernels.form.source != PORTABLE or kernels.form.target == "c":
        pytest.skip("it takes a cross compiler")
    copy = shutil.copy(kernels.directory / PORTABLE, kernels.directory / "strict.c")  # spares the harness's object
    kernels.harness.toolchain.compile(copy, [*kernels.form.flags, *STRICT])
