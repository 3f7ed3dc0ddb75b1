"""The checks of `fieldgen test` that compare calls with different secrets."""

import re
from dataclasses import dataclass, replace
from random import Random

from fieldgen.checks import hashes
from fieldgen.checks.protocol_cases import protocol_cases
from fieldgen.checks.protocol_trial import Protocols, ProtocolTrial
from fieldgen.commands.test import check_function, check_protocol, cipher_checks
from fieldgen.reference.protocols import reference_for

CURVES = ("secp160r1", "secp160k1", "k163", "b163", "curve25519")  # one for each way to compute
LEVELS = ("-O0", "-O1", "-O2", "-O3", "-Os")
_PUBLIC = r"verify|_der|_hash|public_key_(check|compress|decompress)"


def check_fields(manifest, harness):
    for entry in manifest.fields:
        for function in entry.storage.entry_points:
            assert check_function(harness, entry, function, cases=20, seed=1) > 0


def check_secret_functions(manifest, harness, *, is_slow=False):
    """On a slow machine, a protocol gets four secrets and none of its hard cases."""
    functions = [(entry, f) for entry in manifest.sets if entry.curve for f in entry.curve.functions]
    assert functions or manifest.ciphers
    for entry, function in ((entry, f) for entry, f in functions if not re.search(_PUBLIC, f.name)):
        if is_slow:
            _compare_four(harness, entry, function)
        else:
            assert check_protocol(harness, entry, function, cases=0, seed=1) > 1
    for entry in manifest.ciphers:
        for check in cipher_checks(harness, entry, cases=0, seed=1).values():
            assert check() > 1
    machine = harness.load(None, *(function.name for function in hashes.FUNCTIONS)).machine
    for family in hashes.FAMILIES:
        assert hashes.HashTrial(machine, seed=1).run(family) > 1


def _compare_four(harness, entry, function):
    machine, scheme = harness.load(entry, function.name).machine, reference_for(entry, function)
    trial = ProtocolTrial(Protocols(machine, entry.protocol_sizes, storage=entry.storage), scheme, function, "")
    cases = protocol_cases(scheme, function, Random(1))
    for _ in range(4):
        trial.run(cases.usual())


@dataclass
class TimeOnly:
    """Wraps a backend's `Harness` or `Machine` for the target `c`, which clears no registers and states no costs."""

    inner: object

    def __getattr__(self, name):
        return getattr(self.inner, name)

    def load(self, *arguments):
        loaded = self.inner.load(*arguments)
        return replace(loaded, machine=TimeOnly(loaded.machine))

    def call(self, *arguments):
        return replace(self.inner.call(*arguments), stack=None, residue=None)
