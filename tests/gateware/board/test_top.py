"""tests/board has the rest, through the UART."""

import numpy as np
import pytest

import stallscope as ss
from stallscope.gateware.board.top import BoardTop
from stallscope_sim import run
from tests.gateware.bench import simulate
from tests.support.observing import schedule_of


def assert_verdict(d, verdict):
    top = BoardTop(schedule_of(d), [], clocks_per_bit=4)

    async def testbench(ctx):
        await ctx.tick().repeat(2048)
        assert (ctx.get(top.finished), ctx.get(top.hung)) == (0, 0)
        await ctx.tick().repeat(40)
        assert (ctx.get(top.finished), ctx.get(top.hung)) == (verdict == "finished", verdict == "deadlock")

    simulate(top, testbench)
    assert run(d).verdict == verdict


@pytest.mark.parametrize(("turns", "verdict"), [(9, "finished"), (1, "deadlock")])
def test_a_loss_hides_no_reader_that_is_stuck(turns, verdict):
    d = ss.Design()
    rx = d.link("rx", ss.u8, data=range(9), arrivals=[9] * 9, lossy=True)
    tx, never = d.link("tx", ss.u8, ready=[1, 0, 0]), d.link("never", ss.u8, data=[])

    @d.kernel(autorun=True)
    def forward():
        for _ in range(turns):
            tx.write(rx.read())
        for _ in range(2):
            never.read()

    assert_verdict(d, verdict)


@pytest.mark.parametrize(("words", "verdict"), [(2, "finished"), (9, "deadlock")])
def test_autorun_kernels_alone_have_hung_if_a_writer_is_blocked(words, verdict):
    d = ss.Design()
    rx = d.link("rx", ss.u8, data=np.arange(words, dtype=np.uint8))
    kept, never = d.channel("kept", ss.u8, depth=2), d.link("never", ss.u8)

    @d.kernel(autorun=True)
    def keep():
        kept.write(rx.read())

    @d.kernel(autorun=True)
    def wait():
        never.read()
        ss.fence()
        kept.read()

    assert_verdict(d, verdict)
