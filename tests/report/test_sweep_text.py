import dataclasses
import io
import shlex

import pytest

import stallscope_sim
from examples import link
from stallscope_sim.analysis.sweeps import Point, Sweep
from stallscope_sim.report.sweep_text import print_sweep


@pytest.fixture(scope="module")
def result():
    return stallscope_sim.run(link.design(n=10), timing_only=True)


def text_of(*points):
    print_sweep(Sweep(points), list(points[0].parameters), len(points), stream := io.StringIO())
    return stream.getvalue()


def test_the_best_point_can_be_pasted_into_a_shell(result):
    flags = text_of(Point({"label": "a $b"}, result)).partition("Best (*): ")[2].partition(",")[0]
    assert shlex.split(flags) == ["-D", "label=a $b"]


def test_a_best_point_that_only_ties_with_the_highest_is_explained(result):
    barely_faster = dataclasses.replace(result, seconds=0.9995 * result.seconds)
    first, second = Point({"n": 1}, result), Point({"n": 2}, barely_faster)
    assert "Best (*): -D n=1" in (text := text_of(first, second)) and "2 points are within 0.1%" in text
    faster = Point({"n": 3}, dataclasses.replace(result, seconds=0.99 * result.seconds))
    assert "within" not in text_of(first, faster)


def test_points_that_lost_words_take_no_part_in_a_tie(result):
    lossy = dataclasses.replace(result, channels=(dataclasses.replace(result.channels[0], dropped=1),))
    text = text_of(Point({"n": 1}, lossy), Point({"n": 2}, lossy), Point({"n": 3}, result))
    assert "Best (*): -D n=3" in text and "within" not in text
    assert "2 points are within" in text_of(Point({"n": 1}, lossy), Point({"n": 2}, lossy))
