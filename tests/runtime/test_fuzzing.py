"""The parsers on damaged input. ASan on the host, and the simulator, fault on any read outside it."""

from collections import Counter
from random import Random

import pytest

from fieldgen.checks.protocol_cases import protocol_cases
from fieldgen.checks.protocol_trial import Protocols, ProtocolTrial
from fieldgen.interface import protocols
from fieldgen.interface.functions import Status
from tests.runtime.openssl import parameter_file

TELLING_BYTES = b"\0\1\2\3\4\x30\x7f\x80\x81\x82\xff"


def damaged(data, random):
    data = bytearray(data)
    for _ in range(random.choice((0, 1, 1, 1, 2, 4))):
        at = random.randrange(min(len(data), random.choice((6, 200))) + 1)
        byte = bytes([random.choice((random.choice(TELLING_BYTES), random.randrange(256), len(data) - at & 0xFF))])
        data[at : at + random.choice((0, 1, 1, 1, 200))] = random.choice((byte, byte, byte, b""))
    return bytes(data)


def fuzz(built, function, count):
    random, machine = Random(0), built.harness.load(built.entry, function.name).machine
    trial = ProtocolTrial(Protocols(machine, built.sizes), built.scheme, function, "")
    cases = protocol_cases(built.scheme, function, random)
    seeds, statuses = [*cases.hard(), *(cases.usual() for _ in range(20))], Counter()
    good = [seed for (seed,) in seeds if trial.expect((seed,)).status == Status.OK]
    good += [built.scheme.public_key_decompress(key) for key in good if function is protocols.DECOMPRESS]
    for _ in range(count):
        statuses[trial.run((damaged(random.choice(good), random),)).returned] += 1
    return statuses


@pytest.mark.parametrize(("target", "name"), [("c", "secp160r1"), ("c", "secp521r1"), ("msp430", "secp160r1")])
def test_der(library, tmp_path, target, name):
    built = library(target, parameter_file(tmp_path, name), only=["ecdsa-verify"], optimize="size")
    statuses = fuzz(built, protocols.FROM_DER, 20_000 if target == "c" else 4000)
    assert statuses.keys() == {Status.OK, Status.ENCODING} and min(statuses.values()) > 500


@pytest.mark.parametrize("target", ["c", "msp430"])
@pytest.mark.parametrize("name", ["secp112r2", "sect113r1"])
def test_points(library, tmp_path, target, name):
    statuses = fuzz(library(target, parameter_file(tmp_path, name), only=["ecdh"]), protocols.DECOMPRESS, 1000)
    assert statuses.keys() == {Status.OK, Status.ENCODING, Status.POINT, Status.LENGTH}
