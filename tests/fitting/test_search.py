"""The choice among candidates, by the estimates alone."""

import pickle
import re
from itertools import pairwise, product
from random import Random

import pytest

from fieldgen.emitter.configuration import Configuration, SetConfiguration
from fieldgen.emitter.fitting.candidates import Candidate
from fieldgen.emitter.fitting.search import Options, Search
from fieldgen.support.errors import BadChoice
from tests.fitting.builds import problem

TARGET = "msp430x-mpy32"


@pytest.fixture(scope="module")
def curve():
    return problem(TARGET, "secp160k1")


def refusal(chosen, **limits):
    with pytest.raises(BadChoice) as raised:
        chosen.fastest(**limits)
    return str(raised.value)


def test_the_search_agrees_with_trying_every_combination():
    random, sections = Random(1), [("loops", 300), ("hash", 700), ("scan", 40)]

    def candidate():
        shared = frozenset(random.sample(sections, random.randrange(3)))
        return Candidate(
            random.randrange(1000), shared, random.randrange(100), random.randrange(1000), SetConfiguration("size")
        )

    candidates = [[candidate() for _ in range(12)] for _ in range(3)]
    search = Search("abc", [Options(Configuration("size", "size", "size"), candidates)])
    totals = [
        (
            sum(o.score for o in picked),
            sum(o.own for o in picked) + sum(size for _, size in {s for o in picked for s in o.shared}),
            max(o.stack for o in picked),
        )
        for picked in product(*candidates)
    ]
    for flash, stack in product(range(500, 4500, 250), (30, 60, 100)):
        allowed = [total for total in totals if total[1] <= flash and total[2] <= stack]
        assert min((fit[:2] for fit in search.fits(flash, stack)), default=None) == min(
            (t[:2] for t in allowed), default=None
        )
        assert search.least_stack(flash) == min((t[2] for t in totals if t[1] <= flash), default=None)


@pytest.mark.parametrize(
    ("resource", "limits"), [("flash", range(16_000, 60_000, 1500)), ("stack", range(1060, 1600, 30))]
)
def test_more_room_is_never_estimated_slower(curve, resource, limits):
    fits = [curve.fastest(**{resource: limit}) for limit in limits]
    assert all(getattr(fit, resource) <= limit for fit, limit in zip(fits, limits, strict=True))
    assert all(roomy.score <= tight.score for tight, roomy in pairwise(fits))
    assert fits[-1].score < fits[0].score


@pytest.mark.parametrize(
    ("resource", "other"), [("flash", {}), ("stack", {}), ("flash", {"stack": 1100}), ("stack", {"flash": 16_000})]
)
def test_the_smallest_that_a_refusal_names_is_the_smallest_accepted(curve, resource, other):
    message = refusal(curve, **{resource: 100}, **other)
    smallest = int(re.search(rf"smallest possible is (\d+) bytes of {resource}", message)[1])
    assert "--only" in message
    assert getattr(curve.fastest(**{resource: smallest}, **other), resource) == smallest
    assert f"{smallest} bytes of {resource}" in refusal(curve, **{resource: smallest - 1}, **other)


def test_where_both_limits_are_too_low_the_refusal_names_pairs_that_fit(curve):
    pairs = re.findall(r"(\d+) bytes of flash with (\d+) of stack", refusal(curve, flash=100, stack=100))
    assert pairs
    for flash, stack in pairs:
        assert curve.fastest(int(flash), int(stack))[1:3] == (int(flash), int(stack))


def test_what_has_no_limit_stays_near_the_usual(curve):
    usual = [curve.search.ordinary(goal) for goal in ("speed", "size")]
    assert curve.fastest(flash=40_000).stack <= 9 / 8 * max(fit.stack for fit in usual)
    assert curve.fastest(stack=4000).flash <= usual[0].flash
    assert curve.fastest(stack=4000).score <= usual[0].score
    assert curve.fastest(48_000, 4000).score <= curve.fastest(flash=48_000).score < usual[0].score


def test_a_limit_on_stack_gives_up_the_shared_inversion_before_the_unrolled_field():
    ladder = problem(TARGET, "mote159", "xdh")
    usual = ladder.search.ordinary("speed")
    config = ladder.fastest(stack=usual.stack - 16).config.of("mote159")
    assert (config.field, config.is_trimmed, config.has_own_inversion) == ("speed", False, True)


def test_with_optimize_size_a_limit_never_adds_flash(curve):
    fit, usual = curve.fastest(flash=40_000, goal="size"), curve.search.ordinary("size")
    assert fit.config.level == "size"
    assert fit.flash <= usual.flash and fit.score <= usual.score


def test_a_refusal_can_come_back_from_another_process():
    copy = pickle.loads(pickle.dumps(BadChoice("max_flash", "nothing fits")))
    assert (copy.key, str(copy)) == ("max_flash", "nothing fits")
