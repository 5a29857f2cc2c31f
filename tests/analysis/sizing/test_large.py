"""The quick ways for many channels, against the full search."""

import random

import pytest

import stallscope as ss
import stallscope_sim
from stallscope_sim.analysis.sizing import search, trials
from stallscope_sim.analysis.sizing.memories import Memories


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
    assert not quick.optimal and "too large" in quick.note and quick.cycles <= 1.01 * quick.unbounded_cycles
    assert quick.lower_bound_bits <= full.lower_bound_bits <= quick.total_bits <= 1.05 * full.total_bits
    bits, cycles = zip(*((each.total_bits, each.cycles) for each in quick.trade_offs), strict=True)
    assert quick.total_bits > bits[0] > bits[1] > bits[2] and quick.cycles < cycles[0] < cycles[1] < cycles[2]


@pytest.mark.parametrize("blocks", [2, 3])
def test_deepening_agrees_with_a_search_by_whole_runs(monkeypatch, blocks):
    searched = stallscope_sim.size(forks(blocks)[0])
    monkeypatch.setattr(trials, "MANY_CHANNELS", 0)
    assert stallscope_sim.size(forks(blocks)[0]).depths == searched.depths
