import random

import pytest

from stallscope.gateware.bank_ram import BankRam, NarrowBankRam, ResultRam
from stallscope.gateware.register_map import Window
from stallscope.gateware.word_bus import ANSWER_CLOCKS
from tests.gateware.bench import simulate


def store(image, address, value, mask, size):
    for byte in range(size):
        if mask >> byte & 1:
            image[address + byte] = value >> 8 * byte & 0xFF


def load(image, address, size):
    return int.from_bytes(image[address : address + size], "little")


def drive_host(ctx, bus, address, access, word, strobes):
    for signal, value in (
        (bus.address, address // 4),
        (bus.read, access == "read"),
        (bus.write, access == "write"),
        (bus.write_data, word),
        (bus.write_mask, strobes),
    ):
        ctx.set(signal, value)


@pytest.mark.parametrize(
    ("kind", "host_odds", "rows", "row_bytes"),
    [
        (BankRam, 0.6, 1, 64),
        (BankRam, 0.6, 3, 64),
        (BankRam, 0.6, 2, 128),
        (NarrowBankRam, 0.1, 3, 64),
        (ResultRam, 0.6, 1, 64),
        (ResultRam, 0.6, 3, 128),
    ],
)
def test_the_design_keeps_its_row_whatever_the_host_does(kind, host_odds, rows, row_bytes):
    window, dice = Window(0x400, rows * row_bytes), random.Random(rows)
    image = bytearray(dice.randbytes(window.size))
    ram = kind(window, row_bytes, image=bytes(image))
    port, checked = ram.ports[0], []

    async def testbench(ctx):
        row_read, row, held, answers = None, 0, False, [(0, 0)] * ANSWER_CLOCKS
        for _ in range(round(200 / host_odds)):
            enable = not held and dice.random() < 0.8
            design, offered_row = (
                dice.choice([None if kind is ResultRam else "read", "write", None]),
                dice.randrange(rows),
            )
            data, mask = dice.getrandbits(8 * row_bytes), dice.getrandbits(row_bytes) * (design == "write")
            ctx.set(ram.enable, enable)
            ctx.set(port.request.valid, design is not None)
            ctx.set(port.request.payload, {"row": offered_row, "mask": mask, "data": data})
            if enable:
                assert ctx.get(port.response.valid) == (row_read is not None)
                if row_read is not None:
                    checked.append(ctx.get(port.response.payload) == row_read)
                row = offered_row
                store(image, row * row_bytes, data, mask, row_bytes)
                row_read = load(image, row * row_bytes, row_bytes) if design == "read" else None

            host = dice.choice(["read", "write"]) if dice.random() < host_odds else None
            address, word, strobes = dice.randrange(-16, window.size + 16, 4), dice.getrandbits(32), dice.getrandbits(4)
            if kind is NarrowBankRam and address // row_bytes == row and (enable or held):
                host = None  # With the row under way, either order is right.
            drive_host(ctx, ram.bus, window.address + address, host, word, strobes)
            inside = host is not None and 0 <= address < window.size
            if inside and host == "write":
                store(image, address, word, strobes, 4)
            answers.append((inside, load(image, address, 4) if inside and host == "read" else 0))
            assert (ctx.get(ram.bus.accepted), ctx.get(ram.bus.read_data)) == answers.pop(0)
            held = ctx.get(ram.hold)
            assert held == inside or (kind is NarrowBankRam and not inside)
            await ctx.tick()

    simulate(ram, testbench)
    assert all(checked) and (len(checked) > 15 or kind is ResultRam)


def test_a_narrow_ram_takes_a_clock_more_than_its_row_has_words():
    ram, held = NarrowBankRam(Window(0, 128), 64), []

    async def testbench(ctx):
        for cycle in range(20):
            ctx.set(ram.enable, cycle == 0)
            ctx.set(ram.ports[0].request.valid, 1)
            held.append(ctx.get(ram.hold))
            await ctx.tick()

    simulate(ram, testbench)
    assert held == [*[1] * 17, 0, 0, 0]
