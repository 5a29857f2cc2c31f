"""A channel holds exactly its depth, loses nothing, keeps the order, and never takes back a word that it shows."""

from collections.abc import Iterator
from functools import partial
from typing import Any, get_args
from unittest import mock

from amaranth import Array, Mux, Signal, Value

from formal.harness import Bug, Harness, Inside, Proof
from stallscope.gateware import Channel
from stallscope.gateware.queue import Queue, Storage

WIDTH = 4


def stored_words(h: Harness, queue: Inside, count: Value, depth: int) -> list[Value]:
    """The places of a queue that holds `count` words, oldest first. States the invariants of a ring's pointers."""
    if not queue.parts:
        slots = Array(queue.signal(f"slot{n}") for n in range(depth))
        return [slots[(count - 1 - n).as_unsigned()] for n in range(depth)]
    read_at, ring = queue.signal("read_at"), queue.part("ring")
    words = ring.block.depth
    h.invariant("read_at", read_at < words)
    h.invariant("write_at", queue.signal("write_at") == (read_at + count) % words)
    return [ring.row(h.m, (read_at + n) % words) for n in range(depth)]


class Ledger:
    """The words that have gone into a block and not come out, oldest first, as its ports alone tell."""

    def __init__(self, h: Harness, block: Any, capacity: int) -> None:
        m, self._h, self._capacity = h.m, h, capacity
        self.written, self.read = block.i.valid & block.i.ready, block.o.valid & block.o.ready
        # With a bit to spare, so that one word too many or too few shows.
        self.count = Signal(capacity.bit_length() + 1)
        self._words = [Signal(WIDTH, name=f"word{n}") for n in range(capacity)]
        line = [Mux(self.count == n, block.i.payload, word) for n, word in enumerate(self._words)] + [block.i.payload]
        self.oldest = line[0]
        m.d.sync += self.count.eq(self.count + self.written - self.read)
        m.d.sync += [word.eq(Mux(self.read, line[n + 1], line[n])) for n, word in enumerate(self._words)]

        h.claim("capacity", self.count <= capacity)
        h.claim("level", block.level == self.count)
        h.claim("order", block.o.payload == self.oldest, when=block.o.valid)

    def lies_in(self, inside: Inside) -> None:
        """The invariants that find each word in a queue's storage."""
        stored = stored_words(self._h, inside, self.count, self._capacity)
        for n, word in enumerate(self._words):
            self._h.invariant("storage", stored[n] == word, when=n < self.count)


def channel(h: Harness, depth: int, storage: Storage | None) -> None:
    block = Channel(WIDTH, depth, storage=storage)
    inside, i, o = h.add(block), block.i, block.o
    h.pauses = True
    h.free(i.valid, i.payload, o.ready)

    ledger = Ledger(h, block, depth)
    h.claim("room", i.ready == (ledger.count < depth) | o.ready)
    h.claim("no_loss", o.valid == (ledger.count != 0) | i.valid)
    waited, shown = h.past(o.valid & ~o.ready), h.past(o.payload)
    # A rendezvous stores nothing, so it is only as steady as its writer. Any other channel is steady regardless.
    writer_is_steady = i.valid & (i.payload == h.past(i.payload))
    h.claim("stable_valid", o.valid & (o.payload == shown), when=waited & (writer_is_steady if depth == 0 else 1))
    if depth:
        ledger.lies_in(inside.part("queue"))
        h.invariant("shown", (ledger.count != 0) & (ledger.oldest == shown), when=waited)
    else:
        h.invariant("shown", h.past(i.payload) == shown)

    full, empty, both = ledger.count == depth, ledger.count == 0, ledger.written & ledger.read
    h.cover("fills_and_drains", empty & both, full & i.valid & ~i.ready, full & both, empty & ~o.valid)


def wide_channel(h: Harness, depth: int) -> None:
    """With the spare word that a wide ring in LUT RAM has."""
    with mock.patch("stallscope.gateware.queue._NARROWEST_WITH_SPARE", WIDTH):
        channel(h, depth, "lut_ram")


def registered(h: Harness, depth: int, storage: Storage | None) -> None:
    """Vitis's FIFO. Both flags follow from the count alone, so neither end can see what the other does in a cycle."""
    block = Queue(WIDTH, depth, storage=storage, registered=True)
    inside, i, o = h.add(block), block.i, block.o
    h.pauses = True
    h.free(i.valid, i.payload, o.ready)

    ledger = Ledger(h, block, depth)
    h.claim("room", i.ready == (ledger.count < depth))
    h.claim("no_loss", o.valid == (ledger.count != 0))
    ledger.lies_in(inside)
    h.cover("refuses_while_read", (ledger.count == depth) & ledger.read & i.valid & ~i.ready, ledger.count == 0)


_TAKES_WHILE_READ = Bug("takes-while-read", "room", Queue, "elaborate", "if self._registered", "if False")
_BUGS = {
    (0, None): [
        Bug(
            "writer-never-waits",
            "capacity",
            Channel,
            "elaborate",
            "m.d.comb += self.level.eq(0)",
            "m.d.comb += [self.level.eq(0), self.i.ready.eq(1)]",
        )
    ],
    (1, None): [
        Bug("valid-follows-writer", "stable_valid", Channel, "elaborate", "holding | self.i.valid", "self.i.valid")
    ],
    (2, "registers"): [
        Bug("newest-first", "order", Queue, "_shift_register", "self.level == count", "self.level > count"),
        Bug("drops-when-empty", "no_loss", Channel, "elaborate", "holding | ~self.o.ready", "holding"),
    ],
    (3, "block_ram"): [Bug("no-bypass", "order", Queue, "_ring", "transparent_for=[write]", "")],
    (5, "lut_ram"): [
        Bug("wraps-early", "order", Queue, "_successor", "words - 1", "words - 2"),
        Bug("never-full", "capacity", Queue, "elaborate", "~full | self.o.ready", "1"),
    ],
}


def proofs() -> Iterator[Proof]:
    # Up to depth 1 there is nothing to address, so all kinds of storage are the same gateware.
    sizes = [(0, None), (1, None), *((depth, storage) for depth in (2, 3, 5) for storage in get_args(Storage))]
    for depth, storage in sizes:
        name = f"channel-{depth}-{storage}" if storage else f"channel-{depth}"
        build = partial(channel, depth=depth, storage=storage)
        yield Proof(name, build, induction=2, reach=2 * depth + 6, bugs=_BUGS.get((depth, storage), ()))
        if depth:
            build, bugs = partial(registered, depth=depth, storage=storage), [_TAKES_WHILE_READ] * (depth == 1)
            yield Proof(f"registered-{name}", build, induction=2, reach=2 * depth + 6, bugs=bugs)
    no_spare = Bug("writes-without-spare", "order", Queue, "_ring", "1 if has_spare else push", "1")
    for depth, bugs in ((2, [no_spare]), (3, [])):
        yield Proof(f"wide-channel-{depth}", partial(wide_channel, depth=depth), induction=2, reach=12, bugs=bugs)
