import pytest

from stallscope.builder import finalize
from stallscope_sim.engine.result import GapKind, SpanKind, Thing
from stallscope_sim.simulation import Simulation
from tests.host.bench import TEN, Bench


def usage_of(result, name):
    (usage,) = [usage for usage in result.timeline.usage if usage.of.name == name]
    assert usage.busy_us + sum(usage.idle_us.values()) == pytest.approx(result.timeline.end_us)
    return round(usage.busy_us), {reason: round(us) for reason, us in usage.idle_us.items() if us >= 0.5}


def test_each_gap_is_put_down_to_what_kept_the_next_command():
    bench = Bench("spin")

    def main(h):
        q, other, go = h.queue("q"), h.queue("other"), h.user_event("go")
        h.compute(us=3)
        q.write(bench.a, TEN)
        other.read(bench.a, wait_for=[q.launch("spin", 20)], blocking=True)
        q.launch("spin", 5, wait_for=[go])
        h.compute(us=2)
        go.complete()

    result = bench.run(main)
    assert usage_of(result, "dma") == (20, {"waiting for kernel spin": 20, "no more commands": 7, "host computing": 3})
    assert usage_of(result, "spin") == (
        25,
        {
            "queued behind a write": 10,
            "host in a blocking call": 10,
            "host computing": 3,
            "waiting for a user event": 2,
        },
    )
    waits = [None, Thing("queue", "q"), Thing("event", "launch spin"), Thing("event", "go")]
    assert [command.waited_for for command in result.commands] == waits
    assert result.timeline.overlap_us == 0


def test_overlap_counts_time_once_however_much_runs_in_it():
    bench = Bench("spin", "spin2", dma_engines=2)

    def main(h):
        q = h.queue("q", out_of_order=True)
        q.write(bench.a, TEN)
        q.read(bench.b)
        h.compute(us=4)
        q.launch("spin", 20)
        q.launch("spin2", 20)

    assert bench.run(main).timeline.overlap_us == 6


def test_gaps_that_the_driver_causes_are_named():
    bench = Bench("spin", history_ns=2000, quirks=["dma-waits-for-kernel", "lazy-flush"])

    def main(h):
        q = h.queue("q", out_of_order=True)
        q.launch("spin", 20)
        q.read(bench.a)
        h.compute(us=1)

    idle = {"held behind kernel spin by a quirk": 20, "host enqueueing (history_ns)": 2, "queue not flushed": 1}
    assert usage_of(bench.run(main), "dma") == (10, idle)


def test_each_gap_and_span_has_a_kind():
    bench = Bench("spin")

    @bench.design.host
    def main(h):
        q = h.queue("q")
        h.compute(us=1)
        q.launch("spin", 5)
        q.read(bench.a)
        h.compute(us=1)
        q.launch("spin", 5)
        q.finish()

    simulation = Simulation(finalize(bench.design), depths={}, quirks=["lazy-flush"], max_cycles=None, values=False)
    result = simulation.run(keep_history=True)
    assert [(gap.kind, *gap.idle_us) for gap in result._history.gaps[Thing("dma", "dma")]] == [
        (GapKind.NOT_QUEUED, "host computing"),
        (GapKind.WAITING, "queued behind kernel spin"),
        (GapKind.NO_MORE_COMMANDS, "no more commands"),
    ]
    assert result._history.gaps[Thing("kernel", "spin")][1].kind is GapKind.HELD
    assert [span.kind for span in result.timeline._spans] == [SpanKind.WORKING, SpanKind.WORKING, SpanKind.BLOCKED]


def test_a_run_that_is_cut_short_leaves_times_open():
    bench = Bench("spin")
    result = bench.run(lambda h: [h.queue("q").launch("spin", 20), h.queue("q").read(bench.a)], max_cycles=700)
    assert [(command.start_us, command.end_us) for command in result.commands] == [(0, None), (None, None)]
    assert usage_of(result, "spin") == (7, {})
    assert usage_of(result, "dma") == (0, {"next command never started": 7})
