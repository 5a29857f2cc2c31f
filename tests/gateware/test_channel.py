# amaranth: UnusedElaboratable=no

import pytest
from amaranth import Value, signed
from amaranth.lib import data, enum

from stallscope.gateware import Channel, Link
from tests.gateware.bench import by_the_rules, drive, random_requests, simulate


@pytest.mark.parametrize("depth", [0, 1, 2, 3, 7, 8, 9, 33])
def test_follows_the_rules_under_a_clock_enable(depth):
    requests = random_requests(depth, 40)
    assert drive(Channel(16, depth), requests, pause_every=7) == by_the_rules(requests, capacity=depth, latency=0)


@pytest.mark.parametrize("storage", ["registers", "lut_ram", "block_ram"])
def test_storage_never_changes_the_timing(storage):
    requests = random_requests(0, 30)
    assert drive(Channel(16, 5, storage=storage), requests) == by_the_rules(requests, capacity=5, latency=0)


@pytest.mark.parametrize("depth", [0, 1, 2, 3, 512])
def test_holds_exactly_its_depth_and_still_runs_at_full_rate(depth):
    filling = depth + 5
    seen = drive(Channel(16, depth), [(True, False)] * filling + [(True, True)] * 20)
    assert sum(cycle.written for cycle in seen[:filling]) == depth
    assert all(cycle.written and cycle.read is not None and cycle.level == depth for cycle in seen[filling:])


@pytest.mark.parametrize("depth", [0, 1, 2, 64])
def test_a_value_is_readable_in_the_cycle_of_its_write(depth):
    assert [cycle.read for cycle in drive(Channel(16, depth), [(True, True)] * 4)] == [0, 1, 2, 3]


def test_depth_1_is_not_slower_than_a_rendezvous():
    # A reader that looks in every other cycle would miss a value that took a cycle to show.
    requests = [(True, True), (False, False)] * 5
    rendezvous, buffered = ([cycle.read for cycle in drive(Channel(16, depth), requests)] for depth in (0, 1))
    assert buffered == rendezvous == [0, None, 2, None, 4, None, 6, None, 8, None]


class Colour(enum.Enum, shape=2):
    RED, GREEN, BLUE = range(3)


@pytest.mark.parametrize(
    "shape", [signed(2), Colour, data.StructLayout({"x": signed(1), "y": 1})], ids=["signed", "enum", "struct"]
)
def test_channels_and_links_carry_any_shape(shape):
    def carried(block):
        seen = []

        async def testbench(ctx):
            ctx.set(Value.cast(block.i.payload), 0b10)
            ctx.set(block.i.valid, 1)
            await ctx.tick()
            seen.append(ctx.get(block.o.valid & (block.o.payload == block.i.payload)))

        simulate(block, testbench)
        return seen == [1]

    assert all(map(carried, [Channel(shape, 1), Channel(shape, 40), Link(shape, depth=2), Link(shape, latency=1)]))


def test_a_negative_depth_is_refused():
    with pytest.raises(ValueError, match="Channel depth must be at least 0, not -1"):
        Channel(8, -1)
