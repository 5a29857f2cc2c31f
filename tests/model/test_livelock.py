"""A livelock is proved by a control state that repeats, so a run that will end is never taken for one."""

import numpy as np
import pytest

import stallscope as ss
from stallscope_sim.model import Model
from tests.support.observing import on_engine, schedule_of


def last_stop(d, seed=None):
    schedule = schedule_of(d)
    model = Model(schedule, seed=seed)
    for number, plan in enumerate(schedule.kernels):
        if not plan.kernel.autorun:
            model.start(number, [], (1, 1, 1))
    while True:
        stop = model.advance(10**7, stop_when_quiet=True)
        if not stop.ended:
            return stop, [f"{site.op} {site.target}" for site in schedule.sites]


@pytest.mark.parametrize("seed", [None, 1])
@pytest.mark.parametrize("pause", [0, 3000])
def test_polling_is_proved_although_a_value_that_steers_nothing_keeps_changing(pause, seed):
    d = ss.Design()
    empty, result = d.link("empty", ss.i32), d.channel("result", ss.i64)

    @d.kernel
    def poll():
        tries, ok = ss.i64(0), False
        while not ok:
            ok, _ = empty.try_read()
            tries += 1
            for _ in range(pause):
                pass
        result.write(tries)

    @d.kernel
    def wait():
        result.read()

    stop, sites = last_stop(d, seed)
    assert [sites[at] for at in stop.livelock.polling] == ["read empty"]
    assert [sites[at] for at in stop.livelock.blocked] == ["read result"]
    assert not stop.livelock.transferring and not stop.quiet


def test_a_token_that_goes_round_for_ever_is_a_livelock_with_transfers():
    d = ss.Design()
    there, back = d.link("there", ss.u8, latency_ns=50), d.channel("back", ss.u8, depth=1)

    @d.kernel(autorun=True)
    def bounce():
        back.write(there.read() + 2)

    @d.kernel
    def k():
        token = ss.u8(0)
        while token != 1:
            there.write(token)
            token = back.read()

    stop, sites = last_stop(d)
    assert len(stop.livelock.transferring) == len(sites)
    assert stop.livelock.period % 128 == 0


@pytest.mark.parametrize("hidden_in", ["variable", "channel", "link", "array", "buffer", "pipeline", "input"])
def test_a_count_is_seen_wherever_it_hides(hidden_in):
    """Apart from the count, each of these runs goes through the same states thousands of times before it ends."""
    d, count = ss.Design(), 30_000
    ring = d.link("ring", ss.i32, latency_ns=20) if hidden_in == "link" else d.channel("ring", ss.i32, depth=1)
    cell = d.buffer("cell", ss.i32, 16)
    rx = d.link("rx", ss.i32, data=np.arange(1, count + 1) // count * count)
    zero, passed = d.link("zero", ss.i32), d.channel("passed", ss.i32)

    goes_round = hidden_in in ("channel", "link", "pipeline")

    @d.kernel(autorun=True)
    def relay():
        for _ in ss.loop(1, latency=40 if hidden_in == "pipeline" else 0):
            ring.write(passed.read())

    @d.kernel
    def k():
        table, seen = ss.local(ss.i32, 4), 0
        passed.write(0)
        if not goes_round:
            ring.read()
        if hidden_in != "input":
            rx.read()
        while True:
            _, at = zero.try_read()
            if hidden_in == "variable":
                seen += 1
                now = seen
            elif hidden_in == "input":
                now = rx.read()
            elif hidden_in in ("array", "buffer"):
                memory = table if hidden_in == "array" else cell
                now = memory[at] + 1
                memory[at] = now
            else:
                now = ring.read() + 1
                passed.write(now)
            if now >= count:
                break

    stop, _ = last_stop(d)
    assert stop.quiet and stop.livelock is None


def racing():
    d = ss.Design()
    a, b, tx = d.channel("a", ss.i32, depth=1), d.channel("b", ss.i32, depth=1), d.link("tx", ss.i32)

    def source(name, channel, first):
        @d.kernel(name=name)
        def send():
            for i in range(first, first + 20):
                channel.write(i)

    source("left", a, 0)
    source("right", b, 100)

    @d.kernel
    def merge():
        got = 0
        while got < 40:
            ok, word = a.try_read()
            if not ok:
                ok, word = b.try_read()
            if ok:
                tx.write(word)
                got += 1

    return schedule_of(d)


def test_jitter_reorders_a_race_and_a_seed_replays_it():
    schedule = racing()
    orders = [on_engine(Model(schedule, seed=seed), schedule).outputs["tx"] for seed in (*range(1, 9), 1)]
    assert all(sorted(order) == [*range(20), *range(100, 120)] for order in orders)
    assert orders[0] == orders[-1] and len({tuple(order) for order in orders}) > 2
