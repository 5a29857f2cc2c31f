"""On-chip arrays and global memory: what may alias keeps its order, and the rest runs at full rate."""

import numpy as np
import pytest

import stallscope as ss
import stallscope_sim
from stallscope.design.resources import Banks
from tests.schedule.ports import LATENCY, run, with_ports
from tests.support.observing import Launch, counted, on_both, schedule_of

KEYS = [0, 0, 1, 0, 3, 3, 3, 2, 0, 1]


def test_a_histogram_on_chip_keeps_ii_1():
    d, rx, tx = with_ports(KEYS)

    @d.kernel
    def k():
        bins = ss.local(ss.i32, 4)
        for _ in range(10):
            key = rx.read()
            before = bins[key]
            bins[key] = before + 1
            tx.write(before)

    (pipeline,), seen = run(d)
    assert seen.outputs["tx"] == [KEYS[:at].count(key) for at, key in enumerate(KEYS)]
    assert seen.ends["k"] == 2 + 10 + pipeline.latency


def test_a_line_buffer_that_is_written_before_it_is_read_keeps_ii_1():
    d, rx, tx = with_ports(range(1, 13))

    @d.kernel
    def k():
        line = ss.local(ss.i32, 4)
        for i in range(12):
            line[i % 4] = rx.read()
            tx.write(line[(i - i // 4) % 4])

    (pipeline,), seen = run(d)
    assert pipeline.ii == 1
    assert seen.outputs["tx"] == [i + 1 - i // 4 for i in range(12)]


def test_a_histogram_in_global_memory_waits_for_each_store():
    d, rx, tx = with_ports(KEYS)
    bins = d.buffer("bins", ss.i32, 4)

    @d.kernel
    def k():
        for _ in range(10):
            bins[rx.read()] += 1
        tx.write(0)

    (pipeline,), seen = run(d)
    assert seen.buffers["bins"] == [4, 2, 1, 3]
    assert pipeline.ii == LATENCY + 2
    assert pipeline.limit.reason == "a load may need what the step before stored to 'bins'"


def test_a_dependence_between_two_lines_names_the_one_that_waits():
    d, rx, tx = with_ports(KEYS)
    bins = d.buffer("bins", ss.i32, 4)

    @d.kernel
    def k():
        for _ in range(10):
            key = rx.read()
            before = bins[key]
            bins[key] = before + 1
        tx.write(0)

    (pipeline,), _ = run(d)
    load, store = pipeline.where.line + 2, pipeline.where.line + 3
    assert pipeline.limit.where.line == store
    assert pipeline.limit.reason == f"line {load} may need what the step before stored to 'bins'"


@pytest.mark.parametrize(("offset", "waits"), [(0, False), (1, False), (-1, True), (-3, True)])
def test_indices_that_provably_differ_do_not_wait(offset, waits):
    d = ss.Design()
    expected = list(range(100, 116))
    items = d.buffer("items", ss.i32, 16, data=np.array(expected))

    @d.kernel
    def k():
        for i in range(3, 15):
            items[i] = items[i + offset] + 1

    for i in range(3, 15):
        expected[i] = expected[i + offset] + 1
    (pipeline,), seen = run(d)
    assert seen.buffers["items"] == expected
    assert (pipeline.ii > 1) == waits


@pytest.mark.parametrize(("pitch", "drains"), [(6, 0), (5, 2), (0, 2)])
def test_rows_that_overlap_wait_between_rows_only(pitch, drains):
    d = ss.Design()
    items = d.buffer("items", ss.i32, 18)

    @d.kernel
    def k():
        for row in range(3):
            for column in range(6):
                items[row * pitch + column] += 1

    (pipeline,), seen = run(d)
    touched = [row * pitch + column for row in range(3) for column in range(6)]
    assert seen.buffers["items"] == [touched.count(at) for at in range(18)]
    assert (seen.ends["k"] - 18 - pipeline.latency) // LATENCY == drains


def test_a_fence_makes_a_store_visible_before_the_token_that_follows():
    d, rx, tx = with_ports(range(10, 16))
    shared, tokens = d.buffer("shared", ss.i32, 6), d.channel("tokens", ss.i32)

    @d.kernel
    def producer():
        for i in range(6):
            shared[i] = rx.read()
            ss.fence()
            tokens.write(i)

    @d.kernel
    def consumer():
        for _ in range(6):
            at = tokens.read()
            ss.fence()
            tx.write(shared[at])

    assert run(d)[1].outputs["tx"] == list(range(10, 16))


def test_a_buffer_handed_back_and_forth_is_not_overwritten_early():
    d, rx, tx = with_ports(range(12))
    shared = d.buffer("shared", ss.i32, 4)
    full, empty = d.channel("full", ss.i32, depth=1), d.channel("empty", ss.i32, depth=1)

    @d.kernel
    def producer():
        for _ in range(3):
            for i in range(4):
                shared[i] = rx.read()
            ss.fence()
            full.write(1)
            empty.read()
            ss.fence()

    @d.kernel
    def consumer():
        for _ in range(3):
            full.read()
            ss.fence()
            for i in ss.loop(4, ii=9):
                tx.write(shared[i])
            ss.fence()
            empty.write(1)

    assert run(d)[1].outputs["tx"] == list(range(12))


def test_younger_steps_run_ahead_of_a_fence():
    d, rx, tx = with_ports(range(10))

    @d.kernel
    def k():
        for i in range(10):
            tx.write(i)
            ss.fence()
            rx.read()

    assert run(d)[1].ends["k"] == 2 + 10 + 1


def test_an_autorun_kernel_s_last_stores_reach_the_bank():
    d, rx, tx = with_ports([4, 5, 6])
    log = d.buffer("log", ss.i32, 4)

    @d.kernel(autorun=True)
    def k():
        for i in range(4):
            log[i] = rx.read()
            tx.write(i)

    assert run(d)[1].buffers["log"] == [4, 5, 6, 0]


@pytest.mark.parametrize(("lanes", "cycles_a_step"), [(1, 1), (8, 1), (16, 2), (32, 4), (24, 4)])
def test_two_streams_share_their_bank_by_the_word(lanes, cycles_a_step):
    d, word, steps = ss.Design(), ss.vector(ss.u32, lanes), 32
    data = np.arange(steps * lanes).reshape(steps, lanes)
    source, sink = d.buffer("source", word, steps, data=data, bank=0), d.buffer("sink", word, steps, bank=0)

    @d.kernel
    def k():
        for i in range(steps):
            sink[i] = source[i]

    schedule = schedule_of(d, banks=Banks(2, None, 1))
    seen = on_both(schedule)
    assert seen.buffers["sink"] == seen.buffers["source"]
    assert seen.ends["k"] == pytest.approx(steps * cycles_a_step + 5, abs=5)


def test_a_slow_bank_keeps_its_rate_and_stalls_the_load():
    d, word = ss.Design(clock_mhz=100), ss.vector(ss.u32, 16)
    source = d.buffer("source", word, 40)

    @d.kernel
    def k():
        for i in range(40):
            _ = source[i]

    schedule = schedule_of(d, banks=Banks(1, 6.4 * 2 / 5, 3))
    (load,) = counted(schedule, on_both(schedule), "load", "source")
    assert load.last_cycle - load.first_cycle == pytest.approx(39 * 5 / 2, abs=1)
    assert load.stalled == load.last_cycle - load.first_cycle - 39


@pytest.mark.parametrize("bank", [0, 1])
def test_an_argument_s_bank_is_a_run_time_value(bank):
    d = ss.Design()
    d.buffer("padding", ss.i32, 20, bank=bank)
    d.buffer("other", ss.i32, 1, bank=1 - bank)
    d.buffer("items", ss.i32, 3, data=np.array([1, 2, 3]), bank=bank)

    @d.kernel
    def k(values: ss.Global[ss.i32], factor: ss.i32):
        for i in range(3):
            values[i] *= factor

    schedule = schedule_of(d, banks=Banks(2, None, 2))
    seen = on_both(schedule, {"k": Launch((schedule.network.buffers[2], 7))})
    assert seen.buffers == {"padding": [0] * 20, "other": [0], "items": [7, 14, 21]}


@pytest.mark.parametrize("index", [-1, 4, 2**31 - 1])
@pytest.mark.parametrize("on_chip", [False, True])
def test_an_index_out_of_bounds_is_a_fault_and_writes_nothing(index, on_chip):
    d, rx, tx = with_ports([index])
    items = d.buffer("items", ss.i32, 4, bank=0)
    d.buffer("neighbour", ss.i32, 16, bank=0)

    @d.kernel
    def k():
        table = ss.local(ss.i32, 4) if on_chip else items
        table[rx.read()] = 1
        tx.write(table[0])

    schedule = schedule_of(d)
    seen = on_both(schedule)
    assert f"index {index} is out of bounds" in schedule.faults[seen.fault.check].describe(seen.fault.value)
    assert not any(seen.buffers["items"] + seen.buffers["neighbour"])


@pytest.mark.parametrize("opens_trip", [False, True])
def test_a_buffer_is_not_given_back_before_its_loads(opens_trip):
    d, rx, tx = with_ports(range(1, 7))
    shared = d.buffer("shared", ss.i32, 1)
    free, full = d.channel("free", ss.i32, depth=1), d.channel("full", ss.i32, depth=1)

    @d.kernel
    def producer():
        for _ in range(6):
            free.read()
            ss.fence()
            shared[0] = rx.read()
            ss.fence()
            full.write(0)

    @d.kernel
    def consumer():
        for _ in range(6):
            if opens_trip:
                ss.fence()
            free.write(1)
            ss.fence()
            at = full.read()
            ss.fence()
            tx.write(shared[at // 3])
            if not opens_trip:
                ss.fence()

    assert run(d)[1].outputs["tx"] == list(range(1, 7))


def test_an_autorun_kernel_sees_memory_afresh_in_each_run():
    d, rx, tx = with_ports([5, 6, 7])
    table, ask, answered = d.buffer("table", ss.i32, 4), d.channel("ask", ss.i32), d.channel("answered", ss.i32)

    @d.kernel(autorun=True)
    def lookup():
        answered.write(table[ask.read()])

    @d.kernel
    def k():
        at = 0
        for _ in range(3):
            table[at] = rx.read()
            ss.fence()
            ask.write(at)
            answer = answered.read()
            tx.write(answer)
            at = answer & 1

    assert run(d)[1].outputs["tx"] == [5, 6, 7]


@pytest.mark.parametrize("engine", ["model", "cocotb-icarus"])
def test_an_endless_autorun_kernel_sees_what_the_host_wrote_before_a_launch(engine):
    d = ss.Design(runtime=ss.Runtime(launch_us=0, transfer_us=0))
    table, seen = d.buffer("table", ss.i32, 1), d.buffer("seen", ss.i32, 1)
    ask, answered = d.channel("ask", ss.i32), d.channel("answered", ss.i32)

    @d.kernel(autorun=True)
    def lookup():
        while True:
            answered.write(table[ask.read()])

    @d.kernel
    def k():
        ask.write(0)
        seen[0] = answered.read()

    answers = []

    @d.host
    def main(h):
        q = h.queue("q")
        for word in (10, 20):
            q.write(table, [word])
            q.launch(k)
            answers.append(q.read(seen, blocking=True).data[0])

    assert stallscope_sim.run(d, engine=engine).verdict == "finished"
    assert answers == [10, 20]


def test_no_fault_is_raised_behind_a_read_that_never_completes():
    d, rx, tx = with_ports(range(5))
    out = d.buffer("out", ss.i32, 5)

    @d.kernel(autorun=True)
    def k():
        i = 0
        while True:
            out[i] = rx.read()
            tx.write(out[i])
            i += 1

    _, seen = run(d)
    assert seen.fault is None and seen.buffers["out"] == list(range(5))


@pytest.mark.parametrize(("taken", "faults"), [(5, False), (6, True)])
def test_no_fault_is_raised_ahead_of_an_older_step_that_never_ends(taken, faults):
    d, rx, tx = with_ports([0])
    table, words = np.arange(6, dtype=np.int32), d.channel("words", ss.i32)

    @d.kernel(autorun=True)
    def source():
        for i in ss.loop(100, latency=8):
            words.write(table[i])

    @d.kernel
    def k():
        for _ in range(taken + rx.read()):
            tx.write(words.read())

    assert (run(d)[1].fault is not None) == faults


def test_an_index_that_wraps_round_keeps_its_order():
    d = ss.Design()
    cell = d.buffer("cell", ss.i32, 1)

    @d.kernel
    def k():
        for i in range(8):
            if i % 2 == 0:
                cell[(i << 16) << 15] += 1

    assert run(d)[1].buffers["cell"] == [4]


def test_a_loop_that_ends_on_what_it_loads_may_store_there_too():
    d = ss.Design()
    tx, counts = d.link("tx", ss.i32), d.buffer("counts", ss.i32, 8, data=[5, 4, 3, 2, 9, 9, 9, 0])

    @d.kernel
    def count_down():
        for _ in range(4):
            for i in range(8):
                count = counts[i]
                if count == 0:
                    break
                counts[i] = count - 1
                tx.write(count)

    _, seen = run(d)
    assert seen.outputs["tx"] == [5, 4, 3, 2, 9, 9, 9, 4, 3, 2, 1, 8, 8, 8, 3, 2, 1, 2, 1]
    assert seen.buffers["counts"] == [1, 0, 0, 0, 7, 7, 7, 0]


def test_a_loop_may_end_on_an_element_that_its_step_has_stored():
    d = ss.Design()
    tx = d.link("tx", ss.i32)

    @d.kernel
    def fill():
        sums = ss.local(ss.i32, 8)
        for row in range(4):
            for i in range(8):
                sums[i] = row + i
                total = sums[i]
                tx.write(total)
                if total == 5:
                    break

    _, seen = run(d)
    assert seen.outputs["tx"] == [total for row in range(4) for total in range(row, 6)]
