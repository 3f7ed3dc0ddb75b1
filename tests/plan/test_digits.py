from hypothesis import given
from hypothesis import strategies as st

from fieldgen.plan.digits import products, recode, recodings
from fieldgen.sets import load_set

words = st.lists(st.sampled_from((0, 1, 0xFFFF)) | st.integers(0, 0xFFFF), max_size=12)


@given(words, st.sampled_from((1, -1)), st.integers(1, 2), st.booleans(), st.booleans())
def test_digits_add_up_to_the_constant(words, sign, limb, aligned, signed):
    constant = sign * sum(word << 16 * index for index, word in enumerate(words))
    digits = recode(constant, 16, limb, aligned=aligned, signed=signed)
    assert sum(value << 16 * position for position, value in digits) == constant
    assert all(0 < abs(value) < 1 << 16 * limb for _, value in digits)


def test_unaligned_limbs_use_the_zero_words_of_bn254():
    assert [products(digits) for digits in recodings(load_set("bn254").field.prime, 16, 2)] == [8, 6]


def test_runs_of_ones_need_no_product():
    assert products(recodings(load_set("secp256r1").field.prime, 16, 1)[-1]) == 0
