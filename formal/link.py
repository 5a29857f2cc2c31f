"""In any T cycles a link takes at most ceil(rate * T) words. It takes all that this allows, and delivers on time."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from amaranth import Mux, Signal

from formal.channel import WIDTH, Ledger
from formal.harness import Bug, Harness, Proof, ones
from stallscope.gateware import Link


def link(h: Harness, rate: Fraction, latency: int, depth: int) -> None:
    block = Link(WIDTH, rate=rate, latency=latency, depth=depth)
    inside, i, o = h.add(block), block.i, block.o
    h.pauses = True
    h.free(i.valid, i.payload, o.ready)
    capacity = depth + math.ceil(rate * latency)
    ledger = Ledger(h, block, capacity)

    # The greatest q * words - p * cycles of all the spans of time that end now, the empty one included.
    p, q = rate.numerator, rate.denominator
    excess = Signal(range(2 * q))
    following = excess + Mux(ledger.written, q, 0) - p
    h.m.d.sync += excess.eq(Mux(following < 0, 0, following))
    h.claim("rate", excess < q)
    if rate < 1:
        h.invariant("credit", inside.signal("surplus") == p - 1 - excess)

    writes = h.history(ledger.written, latency)
    if latency:
        due = ledger.count > ones(writes[:-1])
        h.invariant("line", inside.part("flight").signal("line") == writes)
        h.invariant("arrived", inside.signal("arrived") + ones(writes) == ledger.count)
        ledger.lies_in(inside.part("store"))
    else:
        due = (ledger.count != 0) | i.valid & (excess < p)
        if capacity:
            ledger.lies_in(inside.part("store").part("queue"))
    h.claim("latency", o.valid == due)
    has_room = (ledger.count < capacity) | (ledger.read if latency else o.ready)
    h.claim("full_rate", i.ready == (excess < p) & has_room)

    metered = [i.valid & ~i.ready & has_room] if rate < 1 else []
    h.cover("meters_fills_and_delivers", ledger.written, *metered, i.valid & ~has_room, ledger.read)


_BUGS = {
    "link-3125_5891": [
        Bug("words-too-cheap", "rate", Link, "_meter", "surplus + (income - price)", "surplus + (income - price // 2)"),
        Bug("loses-remainders", "full_rate", Link, "_meter", "full_credit(self._rate) - price", "0"),
    ],
    "link-3_7": [Bug("arrives-early", "latency", Link, "_flight", "(self._latency)", "(self._latency - 1)")],
}


def proofs() -> Iterator[Proof]:
    # The last is 40 Gbit/s for 256 bits at 294.55 MHz.
    for rate, latency, depth in (
        (1, 1, 0),
        (Fraction(1, 2), 0, 2),
        (Fraction(3, 7), 4, 1),
        (Fraction(3125, 5891), 0, 0),
    ):
        name = f"link-{rate}".replace("/", "_")
        build = partial(link, rate=Fraction(rate), latency=latency, depth=depth)
        yield Proof(name, build, induction=2, reach=14, bugs=_BUGS.get(name, ()))
