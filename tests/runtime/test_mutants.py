"""`fieldgen test` must fail each mutant of the runtime, but for those that tools/mutation/survivors.yaml explains."""

from random import Random

import pytest

from fieldgen.commands.emitted import built
from fieldgen.support.errors import CheckFailed
from tests.runtime.library import MPY32
from tools.mutation.hunt import Fate, Hunt
from tools.mutation.operators import FOLDERS, all_mutants, mutants_of
from tools.mutation.record import disagreements, fates_of, outdated
from tools.mutation.subjects import Subject

# Files that one subject covers alone.
SAMPLED = {
    Subject("long_order"): ("curves/fg_verifying.inc", "shared/fg_hmac.c"),
    Subject("curve25519", only=["eddsa"]): ("curves/fg_eddsa.inc", "shared/fg_sha2.c"),
}
# What the host cannot see: the subject, and the files whose dropped scrubs it shows.
SCRUBBED = {
    Subject("long_order"): ("fg_keygen.inc", "fg_ecdh.inc", "fg_mqv.inc", "fg_signing.inc", "fg_hmac.c", "fg_drbg.c"),
    Subject("curve25519", "size"): ("fg_xdh.inc", "fg_eddsa.inc"),
    Subject("bn_negative", "size", ["sok", "zss", "bls"]): ("fg_sok.inc", "fg_zss.inc", "fg_bls.inc", "fg_g2_keys.inc"),
}


@pytest.mark.parametrize("subject", SAMPLED, ids=str)
def test_a_sample(tmp_path, subject):
    mutants = [mutant for file in SAMPLED[subject] for mutant in mutants_of(file) if not mutant.drops_a_scrub]
    fates = Hunt(Random(1).sample(mutants, 100), tmp_path).run([subject])
    assert disagreements(fates) == []
    assert {Fate.KILLED, Fate.SURVIVED} <= set(fates.values())


def test_all_of_the_runtime_can_be_mutated():
    mutants = all_mutants()
    assert len(set(map(str, mutants))) == len(mutants) > 5000


@pytest.mark.parametrize("folder", FOLDERS)
def test_every_recorded_survivor_is_still_in_the_c(folder):
    assert outdated(folder) == []


@pytest.mark.sweep
@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("folder", FOLDERS)
def test_every_mutant(tmp_path, folder, seed):
    assert disagreements(fates_of(folder, tmp_path, seed)) == []


def fails_on_the_simulator(mutant, subject, directory, mcu=None):
    subject.emit(directory, MPY32, mcu)
    path = directory / mutant.file.partition("/")[2]
    path.write_text(mutant.applied_to(path.read_text()))
    with built(directory) as (manifest, harness):
        try:
            for check in subject.checks_of_c(manifest, harness, seed=1):
                check()
        except CheckFailed as error:
            return str(error)
    return ""


@pytest.mark.sweep
@pytest.mark.parametrize(("subject", "file"), [(s, file) for s, files in SCRUBBED.items() for file in files], ids=str)
def test_a_simulator_sees_a_dropped_scrub(tmp_path, subject, file):
    mutant = Random(file).choice([m for m in all_mutants() if m.file.endswith(file) and m.drops_a_scrub])
    assert "behind" in fails_on_the_simulator(mutant, subject, tmp_path)


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("subject", "mcu", "text"),
    [
        (Subject("long_order"), None, "fg_hkdf_sha256: «fg_wipe(block, sizeof block);→»"),
        (Subject("long_order"), None, "fg_digest.inc: name: «fg_wipe(&context, sizeof context);→»"),
        (Subject("long_order"), None, "BIT_MASKS[place % «8→7»]"),
        (Subject("long_order"), None, "write_scalar: «reduce_once(stack, a);→»"),
        (Subject("aes_ocb3"), None, "case 5: SHIFT_LEFT(r, in, «5→4»)"),
        (Subject("hummingbird2"), None, "«from = to = block.bytes;→»"),
        (Subject("hummingbird2"), None, "i % «4→3» ?"),
        (Subject("aes_ctr", "size"), "CC430F6137", "run: «next = pad.bytes;→»"),
        (Subject("aes_ctr", "size"), "CC430F6137", "run: if ( «next == end→1»)"),
    ],
    ids=str,
)
def test_a_simulator_sees_what_the_host_cannot(tmp_path, subject, mcu, text):
    (mutant,) = (mutant for mutant in all_mutants() if text in str(mutant))
    assert fails_on_the_simulator(mutant, subject, tmp_path, mcu)
