# amaranth: UnusedElaboratable=no

import pytest
from amaranth import Fragment, signed
from amaranth.lib import data
from amaranth_boards.icebreaker import ICEBreakerPlatform
from amaranth_boards.ulx3s import ULX3S_85F_Platform

from stallscope.gateware.queue import Queue
from tests.gateware.bench import by_the_rules, drive, random_requests, simulate

STORAGES = ["registers", "lut_ram", "block_ram"]


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("depth", [1, 2, 3, 5, 8])
def test_every_storage_follows_the_rules_under_a_clock_enable(depth, storage):
    requests = random_requests(depth, 25)
    seen = drive(Queue(16, depth, storage=storage), requests, pause_every=7)
    assert seen == by_the_rules(requests, capacity=depth, latency=1)


@pytest.mark.parametrize("depth", [1, 2, 3, 33])
def test_holds_exactly_its_depth_and_still_runs_at_full_rate(depth):
    seen = drive(Queue(16, depth), [(True, False)] * 40 + [(True, True)] * 40)
    assert sum(cycle.written for cycle in seen[:40]) == depth
    assert all(cycle.written and cycle.read is not None and cycle.level == depth for cycle in seen[40:])


@pytest.mark.parametrize("storage", STORAGES)
def test_a_value_is_readable_in_the_next_cycle(storage):
    seen = drive(Queue(16, 4, storage=storage), [(True, True)] * 4)
    assert [cycle.read for cycle in seen] == [None, 0, 1, 2]


@pytest.mark.parametrize("depth, words", [(1, 10), (2, 19), (3, 19)])
def test_a_registered_queue_needs_two_words_for_the_full_rate(depth, words):
    seen = drive(Queue(16, depth, registered=True), [(True, True)] * 20)
    assert sum(cycle.read is not None for cycle in seen) == words


def test_storage_is_chosen_by_size():
    assert [Queue(32, depth).storage for depth in (1, 2, 256)] == STORAGES
    assert [Queue(1, depth).storage for depth in (2, 16, 256)] == STORAGES


def test_a_build_for_an_ice40_reads_ahead_since_that_has_no_lut_ram():
    platforms = [ICEBreakerPlatform(), ULX3S_85F_Platform(), None]
    rings = [Fragment.get(Queue(32, 16), platform).find_subfragment("ring").origins[0] for platform in platforms]
    assert [ring.read_ports[0].domain for ring in rings] == ["sync", "comb", "comb"]


@pytest.mark.parametrize("storage", STORAGES)
def test_carries_structures(storage):
    queue = Queue(data.StructLayout({"x": signed(5), "y": 3}), 2, storage=storage)

    async def testbench(ctx):
        ctx.set(queue.i.payload, {"x": -7, "y": 5})
        ctx.set(queue.i.valid, 1)
        await ctx.tick()
        assert (ctx.get(queue.o.payload.x), ctx.get(queue.o.payload.y)) == (-7, 5)

    simulate(queue, testbench)


def test_counts_values_of_no_width():
    seen = drive(Queue(0, 3), [(True, False)] * 5)
    assert [cycle.level for cycle in seen] == [0, 1, 2, 3, 3]


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="Queue depth must be at least 1, not 0"):
        Queue(8, 0)
    with pytest.raises(TypeError, match=r"Queue depth must be an integer, not 2\.0"):
        Queue(8, 2.0)
    with pytest.raises(ValueError, match=r"Queue storage must be one of 'registers', .* not 'flash'"):
        Queue(8, 2, storage="flash")
