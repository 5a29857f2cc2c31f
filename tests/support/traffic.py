"""Random designs whose ports have traffic: sources that cannot wait, arrival times, and sinks that pause."""

import itertools

import stallscope as ss
from tests.support.observing import schedule_of


def _arrivals(rng, words):
    gaps = [rng.choice([0, 1, 1, 1, 2, 3, 17]) for _ in range(rng.choice([1, 3, 8]))]
    gaps = [gap for gap in gaps for _ in range(rng.choice([1, 5, words // 3]))]
    return list(itertools.accumulate(itertools.islice(itertools.cycle(gaps), words - 1), initial=rng.choice([0, 30])))


def _wire(rng):
    """At 250 MHz, 4 Gbit/s is a word of 16 bits in every cycle."""
    rate, latency = rng.choice([None, None, 1, 2.5, 3]), rng.choice([0, 0, 4, 20])
    return {"gbit_per_s": rate, "latency_ns": latency, "depth": rng.choice([0, 0, 1, 5])}


def add_lane(d, rng, name, words, *, polls=True):
    """An input, two kernels and an output. The second kernel pauses now and then."""
    lossy, is_timed = rng.choice([(True, False), (True, True), (False, True)])
    data, arrivals = [k % 65_536 for k in range(words)], _arrivals(rng, words) if is_timed else None
    rx = d.link(f"rx{name}", ss.u16, data=data, lossy=lossy, arrivals=arrivals, **_wire(rng))
    pattern = [*(rng.random() < 0.5 for _ in range(rng.choice([1, 3, 6, 40]))), True]
    rng.shuffle(pattern)
    tx = d.link(f"tx{name}", ss.u16, ready=pattern if rng.random() < 0.8 else None, **_wire(rng))
    between = d.channel(f"between{name}", ss.u16, depth=rng.choice([0, 2, 9]))
    burst, pause = rng.choice([3, 10, 1000]), rng.choice([0, 7, 25])
    tries_to_read, tries_to_write = polls and rng.random() < 0.2, rng.random() < 0.2

    @d.kernel(name=f"first{name}", autorun=True)
    def first():
        if tries_to_read:
            ok, word = rx.try_read()
            if ok:
                between.write(word)
        else:
            between.write(rx.read())

    @d.kernel(name=f"second{name}", autorun=True)
    def second():
        for _ in range(burst):
            if tries_to_write:
                _ = tx.try_write(between.read())
            else:
                tx.write(between.read())
        for _ in range(pause):
            pass


def random_schedule(rng, words, lanes=1, **options):
    d = ss.Design(clock_mhz=250, compiler=rng.choice(["native", "native", "intel-arria-10", "vitis"]))
    for lane in range(lanes):
        add_lane(d, rng, lane, words, **options)
    return schedule_of(d)
