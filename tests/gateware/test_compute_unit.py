# amaranth: UnusedElaboratable=no


import stallscope as ss
from stallscope.gateware.compute_unit import ComputeUnit
from tests.gateware.bench import simulate
from tests.support.observing import schedule_of


def squarer():
    d = ss.Design()
    rx, tx = d.link("rx", ss.u32), d.link("tx", ss.u32)

    @d.kernel(autorun=True)
    def square():
        word = rx.read()
        tx.write(word * word)

    return schedule_of(d)


def test_a_unit_alone_has_the_latency_rate_and_capacity_of_its_schedule():
    schedule = squarer()
    dut, (pipeline,) = ComputeUnit(schedule, 0), schedule.units[0].pipelines
    taken, given = [], []

    async def testbench(ctx):
        ctx.set(dut.i0.valid, 1)
        for cycle in range(30):
            ctx.set(dut.i0.payload, cycle)
            ctx.set(dut.o1.ready, cycle < 15)
            taken.extend([cycle] * ctx.get(dut.i0.ready))
            given.extend([(cycle, ctx.get(dut.o1.payload))] * (cycle < 15 and ctx.get(dut.o1.valid)))
            await ctx.tick()
        assert not ctx.get(dut.active)

    simulate(dut, testbench)
    assert given == [(cycle + pipeline.latency, cycle**2) for cycle in range(15 - pipeline.latency)]
    assert len(taken) - len(given) == pipeline.latency + 1
