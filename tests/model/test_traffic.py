"""Lossy inputs, arrival times and ready patterns: by the rules, against the gateware, and under skipping ahead."""

import random

import pytest

import stallscope as ss
from stallscope_sim.model import Model
from stallscope_sim.model.emit.numbers import NEVER
from tests.model.skipping.comparing import eager, never, watch
from tests.support.observing import on_both, on_gateware, on_model, schedule_of
from tests.support.traffic import random_schedule


def relay(words, *, ready=None, strict=False, polls=False, **source):
    d = ss.Design(clock_mhz=250)
    rx, tx = d.link("rx", ss.u32, data=range(words), **source), d.link("tx", ss.u32, ready=ready)

    @d.kernel(autorun=True)
    def forward():
        if polls:
            ok, word = rx.try_read()
            if ok:
                tx.write(word)
        else:
            tx.write(rx.read())

    return schedule_of(d, strict=strict)


def test_each_word_is_taken_in_its_cycle_or_behind_the_one_before():
    seen = on_both(relay(4, arrivals=[5, 5, 5, 90]))
    read = seen.counters.sites[0]
    assert (read.first_cycle, read.last_cycle, seen.outputs["tx"]) == (5, 90, [0, 1, 2, 3])


def test_a_sink_takes_words_only_in_the_cycles_of_its_pattern():
    write = on_both(relay(5, ready=[0, 0, 0, 1, 0, 0, 0])).counters.sites[1]
    assert (write.transfers, write.first_cycle, write.last_cycle) == (5, 3, 31)


def test_a_lost_word_takes_its_time_on_the_wire():
    """One word in two cycles comes, and one in eight leaves."""
    seen = on_both(relay(100, lossy=True, gbit_per_s=4, ready=[1] + [0] * 7))
    sent = seen.outputs["tx"]
    assert 25 <= len(sent) <= 28 and sent == sorted(set(sent))
    assert (seen.counters.channels[0].dropped, seen.counters.channels[0].unsent) == (100 - len(sent), 0)


def test_a_source_waits_in_strict_order_and_under_jitter():
    assert on_model(relay(50, lossy=True, ready=[1, 0], strict=True)).outputs["tx"] == list(range(50))
    assert on_model(relay(50, lossy=True, ready=[1, 0]), seed=1).outputs["tx"] == list(range(50))


def test_a_poller_that_waits_for_a_late_word_is_no_livelock():
    seen = on_model(relay(2, arrivals=[0, 300_000], polls=True), most_cycles=300_010)
    assert seen.outputs["tx"] == [0, 1]


def test_draining_a_slow_sink_leaves_the_record_of_the_run_alone():
    model = Model(relay(9, ready=[0, 0, 1]))
    model.keep_windows(0)
    model.advance(5, stop_when_quiet=False)
    windows = model.windows()
    model.advance(40, stop_when_quiet=False)
    assert [(each.start, each.end) for each in windows] == [(0, 5)]


def agrees_with_gateware(seed):
    schedule = random_schedule(random.Random(seed), words=40)
    expected = on_gateware(schedule, most_cycles=700)
    assert on_model(schedule, most_cycles=700, most_straight=[NEVER, 0][seed % 2]) == expected


def skips_as_it_steps(seed):
    """Returns the share of the cycles that were jumped over."""
    rng = random.Random(seed)
    schedule = random_schedule(rng, words=30_000, lanes=1 + seed % 2)
    stops = [*sorted(rng.sample(range(1, 60_000), 3)), 400_000]
    stepping, all_cycles = watch(schedule, {}, stops, budget=never(), most_straight=NEVER)
    skipping, some_cycles = watch(schedule, {}, stops, budget=eager(rng), most_straight=[NEVER, NEVER, 0][seed % 3])
    assert skipping == stepping
    return 1 - some_cycles / all_cycles


@pytest.mark.parametrize("seed", range(8))
def test_the_model_equals_the_gateware(seed):
    agrees_with_gateware(seed)


def test_skipping_equals_stepping():
    assert min(map(skips_as_it_steps, range(1, 5))) > 0.5


def test_ports_that_share_their_code_keep_their_own_traffic():
    d, rng = ss.Design(), random.Random(1)

    def add_lane(lane):
        arrivals = sorted(rng.choices(range(60), k=10 + 3 * lane))
        rx = d.link(f"rx{lane}", ss.u8, data=range(len(arrivals)), arrivals=arrivals, depth=lane % 3, lossy=True)
        tx = d.link(f"tx{lane}", ss.u8, ready=[phase == lane % 4 for phase in range(4)])

        @d.kernel(name=f"forward{lane}", autorun=True)
        def forward():
            tx.write(rx.read())

    for lane in range(6):
        add_lane(lane)
    assert on_model(schedule_of(d), most_straight=0) == on_gateware(schedule_of(d))
