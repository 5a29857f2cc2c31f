from binascii import crc_hqx

from amaranth import Module
from amaranth.lib import wiring

from stallscope.gateware.board.bridge import Bridge
from stallscope.gateware.board.protocol import ACCEPTED, REFUSED, Command
from stallscope.gateware.register_file import RegisterFile
from stallscope.gateware.register_map import Access, Register
from tests.gateware.bench import simulate


def test_a_refusal_is_told_once_and_every_answer_has_a_crc_of_its_own():
    m = Module()
    m.submodules.bridge = bridge = Bridge(4)
    m.submodules.file = file = RegisterFile(
        [Register("fixed", 0, 32, Access.READ, 0x0A0B0C0D), Register("free", 4, 32, Access.READ_WRITE)]
    )
    wiring.connect(m, bridge.bus, file.bus)
    seek_0 = [0] * 5 + [Command.SEEK]
    exchanges = [
        ([*seek_0, 0x0F, 0x7F, 0, 0, 0x01, Command.WRITE, Command.WRITE, Command.READ], [REFUSED]),
        ([*seek_0, Command.READ + 2], [0x0D, 0x0C, 0x0B, 0x0A, 0x01, 0, 0xE0, 0xFF, ACCEPTED]),
        ([Command.READ + 1], [0, 0, 0, 0, REFUSED]),
    ]

    async def testbench(ctx):
        ctx.set(bridge.o.ready, 1)
        for commands, expected in exchanges:
            answer, clocks = [], []
            for clock in range(8 * len(commands) + 40):
                ctx.set(bridge.i.valid, clock % 8 == 0 and clock < 8 * len(commands))
                ctx.set(bridge.i.payload, commands[clock // 8 % len(commands)])
                answer += [ctx.get(bridge.o.payload)] * ctx.get(bridge.o.valid)
                clocks += [clock] * ctx.get(bridge.o.valid)
                await ctx.tick()
            assert 0 < clocks[0] - 8 * (len(commands) - 1) <= 8
            assert answer == [*expected, *crc_hqx(bytes(commands + expected), 0).to_bytes(2, "big")]

    simulate(m, testbench)
