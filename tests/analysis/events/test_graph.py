"""The graph of a recorded run, against the model that made the record."""

from contextlib import nullcontext

import numpy as np
import pytest

import stallscope as ss
from stallscope.builder import finalize, overriding_compiler
from stallscope.design.compiler import COMPILER_NAMES, compiler_named
from stallscope_sim.analysis.bottleneck import find_bottleneck
from stallscope_sim.analysis.events.events import Events
from stallscope_sim.analysis.events.observed import Observed
from stallscope_sim.analysis.events.paths import edge_order, lengthen
from stallscope_sim.analysis.events.waits import Reason, for_room, within_channels, within_pipelines
from stallscope_sim.model import record
from stallscope_sim.simulation import Simulation
from tests.analysis.bottleneck import designs
from tests.support.generator import random_program
from tests.support.rendering import design_of


def random_run(seed, *, non_blocking=False):
    name = COMPILER_NAMES[seed % len(COMPILER_NAMES)]
    with nullcontext() if name == "native" else overriding_compiler(compiler_named(name)):
        design = design_of(random_program(seed, steps=2 + seed % 5, non_blocking=non_blocking), host=True)
    simulation = Simulation(finalize(design), values=False, max_cycles=200_000)
    return simulation, simulation.run()


@pytest.mark.parametrize("seed", range(10))
def test_the_model_keeps_to_every_stated_wait_and_the_observed_ones_explain_each_cycle(seed):
    simulation, result = random_run(seed)
    events = Events(simulation.schedule, result._windows)
    observed = Observed(events)
    for waits in (*within_pipelines(events), *within_channels(events), for_room(events)):
        # The record does not have the cycle of an offer, so the II is held against the departure that follows it.
        ends = waits.targets if waits.reason is not Reason.II else events.without_offers(waits.targets)
        is_known = waits.reason is not Reason.II or not any(each.pipeline.interlocks for each in events.stops)
        assert not is_known or (observed.cycles[waits.sources] + waits.weights <= observed.cycles[ends]).all(), (
            waits.reason
        )
    cycles = observed.given.copy()
    lengthen(cycles, *observed.edges[:3])
    assert (cycles == observed.cycles).all()


@pytest.mark.parametrize("seed", range(10, 15))
def test_windows_hold_the_same_events_as_the_whole_record(seed, monkeypatch):
    whole = np.concatenate([each.log for each in random_run(seed, non_blocking=True)[1]._windows])
    for name, value in {"_MOST_EVENTS": 40, "_WINDOW_EVENTS": 10, "_WINDOW_EVENTS_A_ROW": 1}.items():
        monkeypatch.setattr(record, name, value)
    simulation, result = random_run(seed, non_blocking=True)
    for window in result._windows:
        assert (window.log == whole[(whole[:, 0] >= window.start) & (whole[:, 0] < window.end)]).all()
    find_bottleneck(simulation, result)


def test_the_record_does_not_grow_with_a_steady_state():
    d = ss.Design()
    words = d.channel("words", ss.i32, 2)
    designs.ends(d, words, words, sink_ii=2, n=10**9)
    result = Simulation(finalize(d), values=False).run()
    assert result.cycles > 2 * 10**9 and sum(len(each.log) for each in result._windows) < 1_200_000


def test_edges_behind_a_cycle_are_left_out():
    sources, targets = np.array([[3, 0, 1, 2, 2], [0, 1, 2, 1, 4]], np.int32)
    assert edge_order(5, sources, targets).tolist() == [0, 1]
