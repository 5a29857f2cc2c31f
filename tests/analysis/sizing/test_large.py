"""The quick ways for many channels, against the full search."""

import random

import pytest

import stallscope as ss
import stallscope_sim
from stallscope.builder import finalize
from stallscope_sim.analysis.events.events import Events
from stallscope_sim.analysis.sizing import recorded, search, trials
from stallscope_sim.analysis.sizing.delays import Graph, Region
from stallscope_sim.analysis.sizing.memories import Memories
from stallscope_sim.analysis.sizing.space import space_of
from stallscope_sim.simulation import Simulation


def forks(blocks=7, n=200):
    """Each branch gathers a window, and takes some cycles. Gives the windows too."""
    d, rng = ss.Design(), random.Random(blocks)
    feeds, windows = [d.channel(f"feed{k}", ss.u32) for k in range(blocks)] + [d.link("out", ss.u32)], []
    first = feeds[0]

    @d.kernel
    def source():
        for i in range(n):
            first.write(i)

    def block(k, feed, onward, window, latency):
        into, back, around = (d.channel(f"{name}{k}", ss.u32) for name in ("into", "back", "around"))

        @d.kernel(name=f"fork{k}")
        def fork():
            for _ in range(n):
                value = feed.read()
                into.write(value)
                around.write(value)

        @d.kernel(name=f"branch{k}")
        def branch():
            for i in ss.loop(n + window - 1, latency=latency):
                if i < n:
                    _ = into.read()
                if i >= window - 1:
                    back.write(i)

        @d.kernel(name=f"join{k}")
        def join():
            for _ in range(n):
                onward.write(back.read() + around.read())

    for k in range(blocks):
        windows.append(rng.choice((1, 9, 40)))
        block(k, feeds[k], feeds[k + 1], windows[-1], rng.randint(4, 30))
    return d, windows


def test_one_run_that_deepens_proves_the_least_safe_depths():
    design, windows = forks()
    sizing = stallscope_sim.size(design)
    needed = {f"around{k}": window - 1 for k, window in enumerate(windows) if window > 1}
    assert {name: depth for name, depth in sizing.depths.items() if depth} == needed
    assert sizing.optimal and sizing.lower_bound_bits == sizing.total_bits
    assert sizing.memories == Memories(block_rams=windows.count(40), lut_rams=8 * windows.count(9))

    fix = stallscope_sim.run(design).hang.fix
    assert fix.depths == needed and fix.cycles > 2 * fix.full_rate_cycles
    assert stallscope_sim.run(design, depths=fix.full_rate_depths).cycles == fix.full_rate_cycles
    assert fix.full_rate_cycles <= 1.01 * sizing.unbounded_cycles


def test_the_quick_answer_for_the_rate_is_near_that_of_the_full_search(monkeypatch):
    design, _ = forks()
    full = stallscope_sim.size(design, goal="rate")
    monkeypatch.setattr(search, "_BUDGET", 0)
    quick = stallscope_sim.size(design, goal="rate")
    assert quick.cycles <= 1.01 * quick.unbounded_cycles
    assert quick.lower_bound_bits <= full.total_bits and quick.total_bits <= 1.05 * quick.lower_bound_bits
    bits, cycles = zip(*((each.total_bits, each.cycles) for each in quick.trade_offs), strict=True)
    assert quick.total_bits > bits[0] > bits[1] > bits[2] and quick.cycles < cycles[0] < cycles[1] < cycles[2]


@pytest.mark.parametrize("blocks", [2, 3])
def test_deepening_agrees_with_a_search_by_whole_runs(monkeypatch, blocks):
    searched = stallscope_sim.size(forks(blocks)[0])
    monkeypatch.setattr(trials, "MANY_CHANNELS", 0)
    assert stallscope_sim.size(forks(blocks)[0]).depths == searched.depths


def test_the_record_gives_a_channels_delay_as_the_model_does():
    simulation = Simulation(finalize(forks(3)[0]), values=False)
    schedule, deep = simulation.schedule, space_of(simulation.schedule, {}).ceiling
    unbounded = simulation.rerun_recorded(deep)
    graph = Graph(Events(schedule, unbounded._windows), range(len(schedule.units)))
    for at, plan in enumerate(schedule.channels):
        for depth in (39, 45, 52, 70) if plan.channel.name.startswith("around") else (0,):
            cycles = simulation.rerun(deep | {plan.channel.name: depth}).cycles
            assert Region(graph, at, min(depth, 39)).delay(graph.whole, depth) == cycles - unbounded.cycles


def test_a_run_too_long_to_record_is_still_sized(monkeypatch):
    monkeypatch.setattr(search, "_BUDGET", 0)
    monkeypatch.setattr(recorded, "MOST_CYCLES", 0)
    design, _ = forks()
    sizing = stallscope_sim.size(design, goal="rate")
    assert not sizing.optimal and "too large" in sizing.note and sizing.cycles <= 1.01 * sizing.unbounded_cycles
    assert sizing.lower_bound_bits == stallscope_sim.size(design).total_bits


@pytest.mark.parametrize("slack", [1, 8])
def test_no_depths_in_time_take_fewer_bits_than_the_bound(monkeypatch, slack):
    design, _ = forks(3, n=60)
    optimum = stallscope_sim.size(design, goal="rate", slack=slack)
    monkeypatch.setattr(trials, "MANY_CHANNELS", 0)
    monkeypatch.setattr(search, "_BUDGET", 0)
    quick = stallscope_sim.size(design, goal="rate", slack=slack)
    assert 0.9 * optimum.total_bits <= quick.lower_bound_bits <= optimum.total_bits
