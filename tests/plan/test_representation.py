import pytest

from fieldgen.plan.representation import Montgomery, PseudoMersenne, Solinas, representations
from fieldgen.sets import load_set


@pytest.mark.parametrize("name", ["secp192r1", "secp224r1", "secp256r1", "secp384r1"])
def test_a_solinas_row_is_congruent_to_its_word(name):
    field = Solinas(load_set(name).field.prime, 16)
    assert field in representations(field.prime, 16)
    for index, row in enumerate(field.matrix, field.fold_position):
        assert sum(entry << 16 * position for position, entry in enumerate(row)) % field.prime == pow(
            2, 16 * index, field.prime
        )


@pytest.mark.parametrize(("k", "c"), [(255, 19), (128, -12451), (256, 2**32 + 977), (521, 1)])
def test_the_nearest_power_of_two_is_found_on_either_side(k, c):
    field = representations(2**k - c, 16)[0]
    assert isinstance(field, PseudoMersenne) and (field.k, field.c) == (k, c)


@pytest.mark.parametrize(("name", "multiple"), [("bn254", 2), ("brainpoolp256r1", 1)])
def test_two_spare_bits_leave_montgomery_results_below_2p(name, multiple):
    (field,) = representations(load_set(name).field.prime, 16)
    assert isinstance(field, Montgomery) and field.bound == multiple * field.prime
