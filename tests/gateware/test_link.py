# amaranth: UnusedElaboratable=no

from fractions import Fraction
from math import ceil

import pytest
from amaranth.back import rtlil

from stallscope.gateware.link import Link
from tests.gateware.bench import by_the_rules, drive, random_requests

FLOAT8_ON_40_GBIT = Fraction(3125, 5891)


@pytest.mark.parametrize(
    "rate", [Fraction(1), Fraction(1, 2), Fraction(1, 5), Fraction(6, 7), FLOAT8_ON_40_GBIT], ids=str
)
@pytest.mark.parametrize(("latency", "depth"), [(0, 0), (0, 2), (1, 0), (2, 0), (2, 3), (7, 0)])
def test_follows_the_rules_under_a_clock_enable(rate, latency, depth):
    requests = random_requests(latency + depth, 20)
    seen = drive(Link(16, rate=rate, latency=latency, depth=depth), requests, pause_every=7)
    assert seen == by_the_rules(requests, capacity=depth + ceil(rate * latency), latency=latency, rate=rate)


def test_follows_the_rules_with_a_long_latency():
    requests = random_requests(0, 200)
    seen = drive(Link(16, rate=FLOAT8_ON_40_GBIT, latency=154), requests)
    assert seen == by_the_rules(requests, capacity=82, latency=154, rate=FLOAT8_ON_40_GBIT)


@pytest.mark.parametrize("latency", [0, 1, 20])
def test_float8_stalls_47_percent_and_not_50(latency):
    seen = drive(Link(16, rate=FLOAT8_ON_40_GBIT, latency=latency), [(True, True)] * 1000)
    assert sum(cycle.written for cycle in seen) == ceil(1000 * FLOAT8_ON_40_GBIT) == 531


def test_a_word_is_readable_after_exactly_the_latency():
    seen = drive(Link(16, latency=5), [(True, True)] + [(False, True)] * 6)
    assert [cycle.read for cycle in seen] == [None] * 5 + [0, None]
    assert [cycle.busy for cycle in seen] == [0, 1, 1, 1, 1, 0, 0]


def test_holds_its_depth_and_the_words_in_flight():
    seen = drive(Link(16, rate=Fraction(1, 3), latency=10, depth=2), [(True, False)] * 40)
    assert sum(cycle.written for cycle in seen) == seen[-1].level == 2 + 4
    assert not seen[-1].busy


def test_words_advance_while_the_reader_stalls():
    seen = drive(Link(16, latency=8), [(True, False), (False, False)] * 3 + [(False, False)] * 10 + [(False, True)] * 3)
    assert [cycle.read for cycle in seen[-3:]] == [0, 2, 4]


def test_a_long_latency_adds_memory_and_no_logic():
    short, long = (rtlil.convert(Link(8, rate=Fraction(1, 100), latency=latency)) for latency in (3_001, 30_001))
    assert long.count(" cell ") == short.count(" cell ") > 0


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"rate": 0.5}, TypeError, r"Link rate must be exact, .* not 0\.5"),
        ({"rate": 0}, ValueError, "Link rate must be above 0 and at most 1 word a cycle, not 0"),
        ({"rate": Fraction(3, 2)}, ValueError, "at most 1 word a cycle, not 3/2"),
        ({"latency": -1}, ValueError, "Link latency must be at least 0, not -1"),
        ({"depth": -2}, ValueError, "Link depth must be at least 0, not -2"),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        Link(8, **arguments)
