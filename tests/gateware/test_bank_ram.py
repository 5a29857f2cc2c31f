import random

import pytest

from stallscope.gateware.bank_ram import BankRam
from stallscope.gateware.register_map import Window
from tests.gateware.bench import simulate


def store(image, address, value, mask, size):
    for byte in range(size):
        if mask >> byte & 1:
            image[address + byte] = value >> 8 * byte & 0xFF


def load(image, address, size):
    return int.from_bytes(image[address : address + size], "little")


@pytest.mark.parametrize(("rows", "row_bytes"), [(1, 64), (3, 64), (2, 128)])
def test_the_design_keeps_its_row_whatever_the_host_does(rows, row_bytes):
    window = Window(0x400, rows * row_bytes)
    ram = BankRam(window, row_bytes)
    dice = random.Random(rows)

    async def testbench(ctx):
        image, row_read = bytearray(window.size), None
        for _ in range(600):
            host, design = dice.choice(["read", "write", None]), dice.choice(["read", "write", None])
            address = dice.randrange(-16, window.size + 16, 4)
            word, strobes = dice.getrandbits(32), dice.getrandbits(4)
            row, data = dice.randrange(rows), dice.getrandbits(8 * row_bytes)
            mask = dice.getrandbits(row_bytes) if design == "write" else 0
            for signal, value in (
                (ram.bus.address, (window.address + address) // 4),
                (ram.bus.read, host == "read"),
                (ram.bus.write, host == "write"),
                (ram.bus.write_data, word),
                (ram.bus.write_mask, strobes),
                (ram.row, row),
                (ram.read, design == "read"),
                (ram.write_mask, mask),
                (ram.write_data, data),
            ):
                ctx.set(signal, value)
            borrowed = host is not None and 0 <= address < window.size
            assert ctx.get(ram.borrowed) == ctx.get(ram.bus.accepted) == borrowed
            await ctx.tick()

            if borrowed and host == "write":
                store(image, address, word, strobes, 4)
            if not borrowed:
                store(image, row * row_bytes, data, mask, row_bytes)
                row_read = load(image, row * row_bytes, row_bytes) if design == "read" else row_read
            assert ctx.get(ram.bus.read_data) == (load(image, address, 4) if borrowed and host == "read" else 0)
            assert row_read in (None, ctx.get(ram.read_data))

    simulate(ram, testbench)
