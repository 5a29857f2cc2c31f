"""One test for each rule of the OpenCL specification that `docs/host.md` lists, in its order.

The rules come from its sections "Out-of-Order Execution of Kernels and Memory Object Commands", "Accessing Mapped
Regions of a Memory Object" and "Flush and Finish", and from its entries for clEnqueueMarkerWithWaitList,
clEnqueueBarrierWithWaitList, clEnqueueReadBuffer, clEnqueueMapBuffer, clEnqueueUnmapMemObject, clSetUserEventStatus,
clReleaseCommandQueue and clEnqueueNDRangeKernel.
"""

import pytest

import stallscope as ss
from tests.host.bench import TEN, Bench


def test_an_in_order_queue_ends_one_command_before_it_starts_the_next():
    bench = Bench("spin", "spin2")

    def main(h):
        q = h.queue("q")
        q.launch("spin", 30)
        q.launch("spin2", 5)
        q.read(bench.a)

    assert bench.spans(main) == [(0, 30), (30, 35), (35, 45)]


def test_a_later_kernel_of_an_in_order_queue_sees_what_an_earlier_one_wrote():
    bench = Bench("add")

    def main(h):
        q = h.queue("q")
        q.write(bench.a, TEN)
        q.launch("add", bench.a, bench.b, 100)
        q.launch("add", bench.b, bench.a, 1000)

    assert list(bench.run(main).data["a"]) == list(TEN + 1100)


@pytest.mark.parametrize("queues", [["one"] * 3, ["one", "two", "three"]])
def test_nothing_orders_an_out_of_order_queue_or_separate_queues(queues):
    bench = Bench("spin", "spin2")

    def main(h):
        first, second, third = (h.queue(name, out_of_order=len(set(queues)) == 1) for name in queues)
        first.launch("spin", 30)
        second.launch("spin2", 5)
        third.read(bench.a)

    assert bench.spans(main) == [(0, 30), (0, 5), (0, 10)]


def test_a_command_waits_for_every_event_in_its_wait_list():
    bench = Bench("spin", "spin2")

    def main(h):
        events = [h.queue("one").launch("spin", 30), h.queue("two").launch("spin2", 5)]
        h.queue("three").read(bench.a, wait_for=events)

    assert bench.spans(main)[2] == (30, 40)


@pytest.mark.parametrize(
    ("kind", "listed", "ends", "next_starts"),
    [("marker", False, 30, 0), ("marker", True, 5, 0), ("barrier", False, 30, 30), ("barrier", True, 5, 5)],
)
def test_markers_and_barriers_wait_for_their_list_or_else_for_all_and_only_barriers_hold_back(
    kind, listed, ends, next_starts
):
    bench = Bench("spin", "spin2")

    def main(h):
        q = h.queue("q", out_of_order=True)
        q.launch("spin", 30)
        short = q.launch("spin2", 5)
        getattr(q, kind)(wait_for=[short] if listed else [])
        q.read(bench.a)

    assert bench.spans(main)[2:] == [(ends, ends), (next_starts, next_starts + 10)]


def test_a_later_barrier_does_not_lift_an_earlier_one():
    bench = Bench("spin")

    def main(h):
        q, done = h.queue("q", out_of_order=True), h.user_event("done")
        done.complete()
        q.launch("spin", 30)
        q.barrier()
        q.barrier(wait_for=[done])
        q.read(bench.a)

    assert bench.spans(main)[3] == (30, 40)


@pytest.mark.parametrize("call", ["write", "read", "map"])
@pytest.mark.parametrize(("blocking", "returns_at"), [(True, 10), (False, 0)])
def test_only_a_blocking_transfer_holds_its_thread(call, blocking, returns_at):
    bench, times = Bench(), []

    def main(h):
        getattr(h.queue("q"), call)(bench.a, *[TEN] * (call == "write"), blocking=blocking)
        times.append(h.now_us)

    assert bench.spans(main) == [(0, 10)]
    assert times == [returns_at]


@pytest.mark.parametrize("call", ["read", "map"])
def test_data_cannot_be_used_before_its_command_ends(call):
    bench = Bench()
    with pytest.raises(ss.StallscopeError, match=f"{call} a has not ended"):
        bench.run(lambda h: getattr(h.queue("q"), call)(bench.a).data)


def test_a_map_holds_the_latest_contents_and_its_unmap_brings_stores_to_the_device():
    bench = Bench()

    def main(h):
        q = h.queue("q")
        q.write(bench.a, TEN)
        region = q.map(bench.a, offset=2, count=3, blocking=True).data
        region *= 10
        q.unmap(bench.a)

    assert list(bench.run(main).data["a"]) == [0, 1, 20, 30, 40, 5, 6, 7, 8, 9]


def test_regions_mapped_for_writing_may_touch_but_not_overlap():
    bench, reached = Bench(), []

    def main(h):
        q = h.queue("q")
        q.map(bench.a, count=5)
        q.map(bench.a, offset=5)
        reached.append(True)
        q.map(bench.a, offset=4, count=1)

    with pytest.raises(ss.StallscopeError, match="overlaps one that is mapped"):
        bench.run(main)
    assert reached


@pytest.mark.parametrize("unmapped", [True, False])
@pytest.mark.parametrize("use", ["launch", "read"])
def test_using_a_mapped_buffer_is_undefined_and_so_warned_of(use, unmapped):
    bench = Bench("add")

    def main(h):
        q = h.queue("q")
        q.map(bench.a)
        if unmapped:
            q.unmap(bench.a)
        q.launch("add", bench.a, bench.b, 1) if use == "launch" else q.read(bench.a)

    assert [warning.code for warning in bench.run(main).warnings] == ([] if unmapped else ["still-mapped"])


@pytest.mark.parametrize("store", [lambda event, kept: event.data.fill(1), lambda event, kept: kept.fill(1)])
def test_an_unmapped_region_cannot_be_stored_to(store):
    bench = Bench()

    def main(h):
        q = h.queue("q")
        mapped = q.map(bench.a, blocking=True)
        kept = mapped.data
        h.wait([q.unmap(bench.a)])
        store(mapped, kept)

    with pytest.raises(ss.StallscopeError, match=r"has been unmapped|read-only"):
        bench.run(main)


def test_a_user_event_holds_commands_until_the_host_completes_it():
    bench = Bench()

    def main(h):
        go = h.user_event("go")
        h.queue("q").read(bench.a, wait_for=[go])
        h.compute(us=7)
        go.complete()

    assert bench.spans(main) == [(7, 17)]


def test_a_user_event_is_completed_only_once():
    with pytest.raises(ss.StallscopeError, match="already completed"):
        Bench().run(lambda h: [h.user_event("go").complete() for _ in range(2)])


def test_flush_does_not_wait_and_finish_waits_for_its_own_queue_alone():
    bench, times = Bench("spin", "spin2"), []

    def main(h):
        q = h.queue("q", out_of_order=True)
        h.queue("other").launch("spin2", 90)
        q.launch("spin", 30)
        q.read(bench.a)
        q.flush()
        times.append(int(h.now_us))
        q.finish()
        times.append(int(h.now_us))

    bench.run(main)
    assert times == [0, 30]


def test_finish_does_not_wait_for_commands_queued_after_it():
    bench, times = Bench(), []

    def first(h):
        h.queue("q").read(bench.a)
        h.queue("q").finish()
        times.append(h.now_us)

    bench.run(first, lambda h: h.queue("q").read(bench.b))
    assert times == [10]


FLUSHES = {
    "flush": lambda h, q, event, buffer: q.flush(),
    "finish": lambda h, q, event, buffer: q.finish(),
    "release": lambda h, q, event, buffer: q.release(),
    "wait": lambda h, q, event, buffer: h.wait([event]),
    "read": lambda h, q, event, buffer: q.read(buffer, blocking=True),
    "write": lambda h, q, event, buffer: q.write(buffer, TEN, blocking=True),
    "map": lambda h, q, event, buffer: q.map(buffer, blocking=True),
}


@pytest.mark.parametrize("flush", FLUSHES)
def test_blocking_calls_and_release_flush_their_queue(flush):
    bench = Bench(quirks=["lazy-flush"])

    def main(h):
        q = h.queue("q")
        event = q.read(bench.a)
        h.compute(us=5)
        FLUSHES[flush](h, q, event, bench.b)
        h.compute(us=100)

    assert bench.spans(main)[0] == (5, 15)


def test_a_wait_list_does_not_flush_another_queue():
    bench = Bench(quirks=["lazy-flush"])
    result = bench.run(lambda h: h.queue("q").read(bench.a, wait_for=[h.queue("other").marker()], blocking=True))
    assert result.verdict == "deadlock"


def test_a_released_queue_runs_the_commands_that_it_holds():
    bench = Bench()

    def main(h):
        q = h.queue("q")
        q.write(bench.a, TEN)
        q.write(bench.b, TEN)
        q.release()

    assert bench.spans(main) == [(0, 10), (10, 20)]


def test_a_launch_of_no_work_items_ends_as_soon_as_its_wait_list_has():
    bench = Bench(launch_us=5)
    a = bench.a

    @bench.design.kernel
    def fill():
        a[ss.global_id()] = 1

    result = bench.run(lambda h: h.queue("q").launch(fill, global_size=0, wait_for=[h.queue("other").read(bench.b)]))
    assert (result.commands[1].start_us, result.commands[1].end_us) == (10, 10)
    assert not result.data["a"].any()
