from hypothesis import given
from hypothesis import strategies as st

from fieldgen.plan.chains import addition_chain

runs = st.lists(st.integers(1, 70), min_size=1, max_size=9).map(
    lambda lengths: int("".join("10"[index % 2] * length for index, length in enumerate(lengths)), 2)
)


@given(st.integers(1, 2**300) | runs)
def test_a_chain_reaches_its_exponent_from_earlier_steps(exponent):
    known = [1]
    for source, squarings, factor in addition_chain(exponent):
        assert source in known and factor in (0, *known) and (squarings or factor)
        known.append((source << squarings) + factor)
    assert known[-1] == exponent


def test_a_run_of_ones_takes_few_products():
    chain = addition_chain(2**252 - 3)
    assert sum(step.squarings for step in chain) == 251
    assert sum(bool(step.factor) for step in chain) <= 13
