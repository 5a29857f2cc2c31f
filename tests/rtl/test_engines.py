import threading
from contextlib import closing

import pytest

from stallscope_sim.model import Model
from stallscope_sim.rtl import RTL_ENGINES, open_rtl_engine
from tests.rtl import sample
from tests.rtl.sample import COUNT, LOAD, PORT_WORDS, SPIN, STORE, TX

TASK = (1, 1, 1)


@pytest.fixture(scope="module")
def schedule():
    return sample.schedule()


@pytest.fixture(params=RTL_ENGINES)
def engine(request, schedule):
    with closing(open_rtl_engine(request.param, schedule)) as engine:
        yield engine


def session(engine, schedule):
    """Yields all that a host can see of a run with pauses, a hang, two launches of each kernel and a fault."""

    def advance(until=None, quiet=True):
        stop = engine.advance(until, stop_when_quiet=quiet)
        memory = [engine.read_memory(bank, 0, size) for bank, size in enumerate(schedule.memory.bank_bytes)]
        return stop, engine.counters(), memory, engine.recorded(TX).tolist()

    yield advance(0)
    yield advance(1)
    engine.write_memory(0, 5, b"across words")
    yield engine.read_memory(0, 3, 7)
    engine.start(LOAD, [COUNT], TASK)
    for until in (1, 2, 7, 8, 9, 30, 140):
        yield advance(until)
    yield advance()
    yield advance()
    yield advance(400, quiet=False)
    engine.start(STORE, [COUNT, 0], TASK)
    for _ in range(3):
        yield advance()
    engine.start(LOAD, [4], TASK)
    engine.start(STORE, [4, -2 % 2**64], TASK)
    yield engine.advance(None, stop_when_quiet=True)


def test_a_session_is_the_same_as_on_the_model(engine, schedule, capfd):
    with closing(Model(schedule)) as model:
        expected = list(session(model, schedule))
    *_, (stop, _, _, recorded), faulted = expected
    assert stop.quiet and len(recorded) == PORT_WORDS and faulted.fault.value == -2 % 2**64

    for step, (seen, wanted) in enumerate(zip(session(engine, schedule), expected, strict=True)):
        assert seen == wanted, f"step {step}"
    engine.close()
    assert capfd.readouterr() == ("", "")


def test_cancel_ends_the_running_or_the_next_advance_only(engine, schedule):
    engine.start(SPIN, [2**60], TASK)
    engine.cancel()
    stop = engine.advance(None, stop_when_quiet=True)
    assert (stop.cycle, stop.cancelled) == (1, True)

    threading.Timer(0.2, engine.cancel).start()
    stop = engine.advance(None, stop_when_quiet=True)
    assert stop.cancelled and not stop.ended
    with closing(Model(schedule)) as model:
        model.start(SPIN, [2**60], TASK)
        model.advance(stop.cycle, stop_when_quiet=False)
        assert engine.counters() == model.counters()

    later = engine.advance(stop.cycle + 5, stop_when_quiet=True)
    assert (later.cycle, later.cancelled) == (stop.cycle + 5, False)


def test_misuse_is_not_ignored(schedule):
    with closing(open_rtl_engine("verilator", schedule)) as engine:
        with pytest.raises(IndexError):
            engine.read_memory(0, schedule.memory.bank_bytes[0] - 1, 2)
        engine.start(SPIN, [10], TASK)
        with pytest.raises(RuntimeError, match="refused"):
            engine.start(SPIN, [10], TASK)
