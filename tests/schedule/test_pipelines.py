"""How loops become pipelines, and what sets their II."""

import numpy as np
import pytest

import stallscope as ss
from tests.schedule.ports import LATENCY, run, with_ports
from tests.support.observing import Launch, counted, on_both, schedule_of

LAUNCH = 2
"""Cycles from a launch to its first step."""


@pytest.mark.parametrize(("ii", "latency"), [(1, 0), (1, 9), (3, 0), (4, 10)])
def test_a_loop_takes_ii_a_step_and_its_latency_once(ii, latency):
    d, rx, tx = with_ports(range(10))

    @d.kernel
    def k():
        for _ in ss.loop(10, ii=ii, latency=latency):
            tx.write(rx.read())

    (pipeline,), seen = run(d)
    assert (pipeline.ii, pipeline.latency) == (ii, max(latency, 1))
    assert seen.ends["k"] == LAUNCH + 9 * ii + pipeline.latency + 1
    assert [station.capacity for station in pipeline.stations] == [-(-(pipeline.latency + 1) // ii), 0]


def test_short_inner_loops_cost_no_drain():
    d, rx, tx = with_ports(range(30))

    @d.kernel
    def k():
        for _ in range(10):
            total = 0
            for _ in ss.loop(3, latency=15):
                total += rx.read()
            tx.write(total)

    _, seen = run(d)
    assert seen.outputs["tx"] == [9 * row + 3 for row in range(10)]
    assert seen.ends["k"] == LAUNCH + 30 + 15


def test_a_loop_with_no_trips_takes_one_step():
    d, rx, tx = with_ports([0, 2, 0, 0, 1])

    @d.kernel
    def k():
        for _ in range(5):
            for j in range(rx.read()):
                tx.write(j)

    schedule = schedule_of(d)
    (write,) = counted(schedule, on_both(schedule), "write", "tx")
    assert (write.transfers, write.occupied) == (3, 6)


def test_a_sibling_loop_starts_in_the_cycle_after_the_drain():
    d, rx, tx = with_ports(range(4))

    @d.kernel
    def k():
        for _ in ss.loop(4, latency=7):
            rx.read()
        for i in range(2):
            tx.write(i)

    schedule = schedule_of(d)
    seen = on_both(schedule)
    assert (
        counted(schedule, seen, "write", "tx")[0].first_cycle == counted(schedule, seen, "read", "rx")[0].last_cycle + 8
    )


def test_an_outer_loop_keeps_the_ii_that_it_asks_for():
    d, rx, tx = with_ports(range(8))

    @d.kernel
    def k():
        for _ in ss.loop(4, ii=10):
            for _ in range(2):
                tx.write(rx.read())

    _, seen = run(d)
    assert seen.ends["k"] == LAUNCH + 3 * 10 + 2 + 1


def test_an_inner_loop_whose_exit_test_sets_the_ii_says_so():
    d, rx, tx = with_ports([6, 7])

    @d.kernel
    def k():
        for _ in range(2):
            x, trips = rx.read(), 0
            while x != 1:
                x = 3 * x + 1 if x & 1 else x >> 1
                trips += 1
            tx.write(trips)

    (pipeline,), seen = run(d)
    assert seen.outputs["tx"] == [8, 16]
    assert pipeline.ii > 1 and "the loop's exit" in pipeline.limit.reason


def test_a_float_sum_sets_the_ii_and_is_named():
    d, rx, tx = with_ports(np.ones(5, np.float32), ss.f32)

    @d.kernel
    def k():
        total = 0.0
        for _ in range(5):
            total += rx.read()
        tx.write(total)

    (pipeline,), seen = run(d)
    assert pipeline.ii == 7
    assert "'total'" in pipeline.limit.reason
    assert pipeline.limit.where.line == pipeline.where.line + 1
    assert seen.outputs["tx"] == [int(np.float32(5).view(np.uint32))]


def test_a_float_sum_loses_no_term_when_steps_queue_up_behind_a_stall():
    values = np.random.default_rng(0).standard_normal(12).astype(np.float32)
    d, rx, tx = with_ports(values, ss.f32)
    bursts = d.channel("bursts", ss.f32, depth=4)

    @d.kernel
    def feed():
        for _ in range(3):
            for _ in ss.loop(4, latency=45):
                bursts.write(rx.read())
            for _ in range(3):
                pass

    @d.kernel
    def k():
        total = 0.0
        for _ in range(12):
            total += bursts.read()
            tx.write(total)

    _, seen = run(d)
    assert seen.outputs["tx"] == np.cumsum(values, dtype=np.float32).view(np.uint32).tolist()


def test_a_recurrence_of_the_outer_loop_leaves_the_inner_at_full_rate():
    d, rx, tx = with_ports(range(60))

    @d.kernel
    def k():
        mean = 0.0
        for _ in range(4):
            total = 0
            for _ in range(15):
                total += rx.read()
            mean = mean * 0.5 + ss.f32(total)
        tx.write(ss.i32(mean))

    (pipeline,), seen = run(d)
    assert seen.outputs["tx"] == [int(((105 * 0.5 + 330) * 0.5 + 555) * 0.5 + 780)]
    assert seen.ends["k"] == LAUNCH + 60 + pipeline.latency


def test_a_bound_from_memory_is_waited_for_once_and_not_in_every_step():
    d, rx, tx = with_ports(range(50))
    sizes = d.buffer("sizes", ss.i32, 2, data=np.array([20, 30]))

    @d.kernel
    def k():
        for row in range(2):
            for _ in range(sizes[row]):
                tx.write(rx.read())

    pipelines, seen = run(d)
    assert [pipeline.ii for pipeline in pipelines] == [1, 1]
    assert seen.outputs["tx"] == list(range(50))
    assert seen.ends["k"] < 50 + 2 * LATENCY + 10


def test_a_loop_that_ends_on_what_it_reads_keeps_ii_1():
    d, rx, tx = with_ports([*range(1, 20), 0])

    @d.kernel
    def k():
        while True:
            word = rx.read()
            if word == 0:
                break
            tx.write(word)

    _, seen = run(d)
    assert seen.ends["k"] == LAUNCH + 20 + 1


def test_a_long_chain_of_logic_is_cut_but_a_recurrence_is_not():
    d, rx, tx = with_ports(range(4))

    @d.kernel
    def k():
        state = 1
        for _ in range(4):
            word = rx.read()
            for j in ss.unroll(8):
                word = word + (word >> 1) + j
                state = state + (state >> 1) + j
            tx.write(word ^ state)

    (pipeline,), _ = run(d)
    assert pipeline.ii == 1 and pipeline.latency >= 8


def test_a_unit_takes_its_next_work_group_without_draining():
    d = ss.Design()
    items = d.buffer("items", ss.i32, 48, data=np.arange(48))

    @d.kernel
    def k():
        items[ss.global_id()] *= 2

    (pipeline,), seen = run(d, {"k": Launch(groups=(12, 1, 1), local_size=(4, 1, 1))})
    assert seen.buffers["items"] == list(range(0, 96, 2))
    assert seen.ends["k"] <= LAUNCH + 48 + pipeline.latency + 3


def test_work_items_of_other_rows_wait_for_the_element_that_they_share():
    d = ss.Design()
    sums = d.buffer("sums", ss.i32, 4)

    @d.kernel
    def k():
        sums[ss.global_id()] += ss.global_id(1) + 1

    _, seen = run(d, {"k": Launch(groups=(2, 1, 1), local_size=(2, 3, 1))})
    assert seen.buffers["sums"] == [6] * 4
