import pytest

from stallscope.gateware.board.uart import Receiver, Transmitter
from tests.gateware.bench import simulate, trace

BYTES = [0x00, 0xFF, 0x55, 0x81, 0x7E]


def frame(byte, stop=1):
    return [0, *(byte >> n & 1 for n in range(8)), stop]


def received(levels, clocks_per_bit):
    receiver, seen = Receiver(clocks_per_bit), []

    async def testbench(ctx):
        for level in [*levels, *[1] * 2 * clocks_per_bit]:
            ctx.set(receiver.rx, level)
            await ctx.tick()
            if ctx.get(receiver.o.valid):
                seen.append(ctx.get(receiver.o.payload))

    simulate(receiver, testbench)
    return seen


def stretched(bits, clocks):
    return [bits[int(clock / clocks)] for clock in range(int(len(bits) * clocks))]


@pytest.mark.parametrize("error", [-0.03, 0, 0.03])
def test_bytes_that_follow_at_once_are_received_at_a_rate_that_is_a_little_off(error):
    assert received(stretched([bit for byte in BYTES for bit in frame(byte)], 26 * (1 + error)), 26) == BYTES


def test_a_byte_is_shown_for_one_cycle_near_the_middle_of_its_stop_bit():
    valid = trace(Receiver(20), {"rx": stretched([*frame(0x42), 1], 20)}, ["o.valid"])["o.valid"]
    # The synchronizer and the output's register add three clocks.
    assert [clock for clock, shown in enumerate(valid) if shown] == [9 * 20 + 10 + 3]


def test_a_glitch_or_a_break_gives_nothing():
    line = [0, 0, *[1] * 20, *stretched([*frame(0, stop=0), 0, 0, 1, *frame(0x42)], 8)]
    assert received(line, 8) == [0x42]


def test_a_byte_is_sent_every_ten_bits_and_a_clock():
    transmitter, levels = Transmitter(5), []

    async def testbench(ctx):
        waiting = list(BYTES)
        for _ in range(51 * len(BYTES)):
            ctx.set(transmitter.i.valid, bool(waiting))
            ctx.set(transmitter.i.payload, waiting[0] if waiting else 0)
            waiting = waiting[ctx.get(transmitter.i.ready) :]
            await ctx.tick()
            levels.append(ctx.get(transmitter.tx))

    simulate(transmitter, testbench)
    assert levels == [level for byte in BYTES for level in [*stretched(frame(byte), 5), 1]]
