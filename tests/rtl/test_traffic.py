"""The RTL engines play a run's traffic as the model does, however often they are stopped."""

import random
from contextlib import closing

import pytest

import stallscope as ss
from stallscope_sim.model import Model
from stallscope_sim.rtl import open_rtl_engine
from tests.support.observing import schedule_of
from tests.support.traffic import add_lane


@pytest.fixture(scope="module")
def schedule():
    d, rng = ss.Design(clock_mhz=250), random.Random(7)
    add_lane(d, rng, 0, 60, polls=False)
    beat = ss.struct(last=ss.uint(1), low=ss.uint(70), user=ss.uint(9), high=ss.uint(3))
    words = [(k % 2, k << 60 | k, 7 * k, k % 8) for k in range(60)]
    sideband, arrivals = {"tlast": "last", "tuser": "user"}, [*range(30), *range(300, 330)]
    rx = d.link("rx", beat, 15, data=words, depth=2, lossy=True, arrivals=arrivals, sideband=sideband)
    tx = d.link("tx", beat, ready=[0, 1, 0], sideband=sideband)

    @d.kernel(autorun=True)
    def forward():
        tx.write(rx.read())

    return schedule_of(d)


def session(engine, schedule):
    with closing(engine):
        outputs = [at for at, plan in enumerate(schedule.channels) if plan.reader is None]
        for until in (1, 2, 9, 10, 100, 305, None):
            stop = engine.advance(until, stop_when_quiet=True)
            yield stop, engine.counters(), [engine.recorded(at).tolist() for at in outputs]


@pytest.mark.parametrize("name", ["verilator", "cocotb-icarus"])
def test_an_engine_equals_the_model(name, schedule):
    expected = list(session(Model(schedule), schedule))
    assert expected[-1][0].quiet and expected[-1][1].channels[3].dropped
    assert list(session(open_rtl_engine(name, schedule), schedule)) == expected
