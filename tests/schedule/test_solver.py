import itertools
import random

import pytest

from stallscope.schedule.graphs import cycle_labels
from stallscope.schedule.timing.solver import Solver


def least_times(count, edges):
    """By relaxation, or None if a cycle gains."""
    times = [0] * count
    for _ in range(count + 1):
        before = list(times)
        for earlier, later, gap in edges:
            times[later] = max(times[later], times[earlier] + gap)
        if times == before:
            return times
    return None


@pytest.mark.parametrize("seed", range(30))
def test_each_added_gap_is_the_greatest_that_fits(seed):
    rng, count = random.Random(seed), 7
    edges = [(*pair, rng.randint(0, 4)) for pair in itertools.combinations(range(count), 2) if rng.random() < 0.3]
    solver = Solver(count, edges)
    for _ in range(6):
        (earlier, later), gap = rng.sample(range(count), 2), rng.randint(-3, 2)
        shortfall = solver.approach(earlier, later, gap)
        assert shortfall == 0 or least_times(count, [*edges, (earlier, later, gap - shortfall + 1)]) is None
        edges.append((earlier, later, gap - shortfall))
        assert solver.times == least_times(count, edges)


def test_cycles_share_a_label_and_nothing_else_does():
    labels = cycle_labels(7, [(0, 1), (1, 2), (2, 1), (2, 3), (3, 4), (4, 5), (5, 3), (6, 0)])
    groups = {tuple(node for node in range(7) if labels[node] == label) for label in labels}
    assert groups == {(0,), (1, 2), (3, 4, 5), (6,)}


def test_a_chain_too_deep_for_recursion():
    assert len(set(cycle_labels(5000, [(node, (node + 1) % 5000) for node in range(5000)]))) == 1
