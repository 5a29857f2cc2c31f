import random

import pytest
from amaranth import Module

from stallscope.gateware.axi_lite import AxiLiteSlave, Response
from stallscope.gateware.delay import delayed
from stallscope.gateware.word_bus import ANSWER_CLOCKS
from tests.gateware.bench import simulate


def is_accepted(word_address):
    return word_address % 5 != 0


def exchange(writes, reads, cycles, *, eager=1.0, ready=1.0):
    """Runs a master that obeys AXI's rules before a target that answers a read with its address, inverted.

    Returns each channel's transfers and the bus's accesses, as (cycle, payload).
    """
    m = Module()
    m.submodules.slave = slave = AxiLiteSlave()
    axil, bus = slave.axil, slave.bus
    m.d.comb += bus.accepted.eq(delayed(m, is_accepted(bus.address), ANSWER_CLOCKS))
    m.d.comb += bus.read_data.eq(delayed(m, ~bus.address, ANSWER_CLOCKS))
    requests = {
        "aw": ([(address,) for address, _, _ in writes], ("addr",)),
        "w": ([(data, strobes) for _, data, strobes in writes], ("data", "strb")),
        "ar": ([(address,) for address in reads], ("addr",)),
    }
    responses = {"b": ("resp",), "r": ("resp", "data")}
    seen = {name: [] for name in (*requests, *responses, "write", "read")}
    dice = random.Random(1)

    def wire(channel, name):
        return getattr(axil, channel + name)

    async def testbench(ctx):
        held = dict.fromkeys([*requests, *responses])
        for cycle in range(cycles):
            for channel, (payloads, fields) in requests.items():
                if held[channel] is None and len(seen[channel]) < len(payloads) and dice.random() < eager:
                    held[channel] = payloads[len(seen[channel])]
                ctx.set(wire(channel, "valid"), held[channel] is not None)
                for field, value in zip(fields, held[channel] or [0] * len(fields), strict=True):
                    ctx.set(wire(channel, field), value)
            for channel, fields in responses.items():
                ctx.set(wire(channel, "ready"), dice.random() < ready)
                shown = tuple(ctx.get(wire(channel, f)) for f in fields) if ctx.get(wire(channel, "valid")) else None
                assert held[channel] in (None, shown), "a response changed before it was taken"
                held[channel] = shown
            for channel, payload in held.items():
                if payload is not None and ctx.get(wire(channel, "ready")):
                    seen[channel].append((cycle, payload))
                    held[channel] = None
            if ctx.get(bus.write):
                seen["write"].append(
                    (cycle, (4 * ctx.get(bus.address), ctx.get(bus.write_data), ctx.get(bus.write_mask)))
                )
            if ctx.get(bus.read):
                seen["read"].append((cycle, 4 * ctx.get(bus.address)))
            await ctx.tick()

    simulate(m, testbench)
    return seen


def cycles_of(transfers):
    return [cycle for cycle, _ in transfers]


def payloads_of(transfers):
    return [payload for _, payload in transfers]


WRITES = [(4 * n, n * 0x01010101, n % 16) for n in range(60)]
READS = [4 * n for n in range(100, 160)]


@pytest.mark.parametrize(("eager", "ready"), [(1, 1), (0.4, 1), (1, 0.3), (0.6, 0.6)])
def test_every_request_reaches_the_bus_once_and_is_answered_in_order(eager, ready):
    def response(address):
        return Response.OKAY if is_accepted(address // 4) else Response.SLVERR

    seen = exchange(WRITES, READS, 400, eager=eager, ready=ready)
    assert payloads_of(seen["write"]) == WRITES and payloads_of(seen["read"]) == READS
    assert payloads_of(seen["b"]) == [(response(address),) for address, _, _ in WRITES]
    assert payloads_of(seen["r"]) == [(response(address), 2**30 - 1 - address // 4) for address in READS]
    assert not set(cycles_of(seen["write"])) & set(cycles_of(seen["read"]))


def test_a_word_a_cycle_after_five_cycles():
    assert cycles_of(exchange(WRITES, [], 70)["b"]) == list(range(5, 65))
    assert cycles_of(exchange([], READS, 70)["r"]) == list(range(5, 65))


def test_reads_and_writes_take_turns():
    seen = exchange(WRITES, READS, 21)
    assert len(seen["read"]) == len(seen["write"]) == 10


def test_capacity():
    seen = exchange(WRITES, READS, 30, ready=0)
    assert (len(seen["aw"]), len(seen["w"]), len(seen["ar"])) == (6, 6, 6)
