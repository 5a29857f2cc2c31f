import pytest

import stallscope as ss
from stallscope.builder.boards import board_named
from stallscope_sim.engine.result import Thing
from tests.host.bench import Bench, line_of

QUIRKS = ["serial-launch", "map-waits-for-queue", "lazy-flush", "launch-waits-for-dma", "dma-waits-for-kernel"]


def two_launches(h, bench):
    h.queue("one").launch("spin", 30)
    h.queue("two").launch("spin2", 5)


def launch_then_map(h, bench):
    h.queue("q", out_of_order=True).launch("spin", 30)
    h.queue("q").map(bench.a, blocking=True)


def read_then_launch(h, bench):
    h.queue("one").read(bench.a)
    h.queue("two").launch("spin", 30)


def late_flush(h, bench):
    h.queue("q").read(bench.a)
    h.compute(us=7)


@pytest.mark.parametrize(
    ("quirk", "program", "start", "waited_for"),
    [
        ("serial-launch", two_launches, 30, Thing("kernel", "spin")),
        ("map-waits-for-queue", launch_then_map, 30, Thing("queue", "q")),
        ("dma-waits-for-kernel", launch_then_map, 30, Thing("kernel", "spin")),
        ("launch-waits-for-dma", read_then_launch, 10, Thing("dma", "dma")),
        ("lazy-flush", late_flush, 7, Thing("flush", "q")),
    ],
)
def test_a_quirk_delays_a_command_that_would_start_at_once(quirk, program, start, waited_for):
    def last_command(quirks):
        bench = Bench("spin", "spin2")
        command = bench.run(lambda h: program(h, bench), quirks=quirks).commands[-1]
        return int(command.start_us), command.waited_for

    assert last_command([]) == (0, None)
    assert last_command([quirk]) == (start, waited_for)


def test_only_a_blocking_map_waits_for_its_queue():
    bench = Bench("spin", quirks=["map-waits-for-queue"])

    def main(h):
        q = h.queue("q", out_of_order=True)
        q.launch("spin", 30)
        q.map(bench.a)
        q.read(bench.b, blocking=True)

    assert bench.spans(main) == [(0, 30), (0, 10), (10, 20)]


def test_with_every_quirk_commands_take_turns_oldest_first():
    bench = Bench("spin", "spin2", quirks=QUIRKS)

    def main(h):
        q = h.queue("q", out_of_order=True)
        q.read(bench.a)
        q.launch("spin2", 5)
        q.read(bench.b)
        q.launch("spin", 30)

    assert bench.spans(main) == [(0, 10), (10, 15), (15, 25), (25, 55)]


def test_history_charges_each_enqueue_for_all_that_its_queue_has_held():
    def main(h):
        for _ in range(4):
            h.queue("q").marker()
        h.queue("other").marker()
        h.queue("q").release()
        h.queue("q").marker()

    assert [command.queued_us for command in Bench(history_ns=1000).run(main).commands] == [0, 1, 3, 6, 6, 6]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dma_engines": 3}, "1, or 2"),
        ({"pcie_gbyte_per_s": 0}, "above 0"),
        ({"transfer_us": -1}, "transfer_us"),
        ({"launch_us": "soon"}, "launch_us"),
        ({"history_ns": float("nan")}, "history_ns"),
        ({"quirks": "lazy-flush"}, "list of names"),
        ({"quirks": ["lazy-flsh"]}, "did you mean 'lazy-flush'"),
    ],
)
def test_a_bad_runtime_is_refused_at_its_line(options, message):
    def make():
        return ss.Runtime(**options)

    with pytest.raises(ss.StallscopeError, match=message) as caught:
        make()
    assert (caught.value.where.file, caught.value.where.line) == (__file__, line_of(make, "Runtime"))


def test_boards_are_found_by_name():
    assert [board_named(name).banks.count for name in ("bittware-385a", "bittware-520n")] == [2, 4]
    with pytest.raises(ss.StallscopeError, match="did you mean 'bittware-520n'"):
        board_named("bitware-520")
