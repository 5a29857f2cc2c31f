"""The master of an external bank keeps AXI4's rules, and never makes the bus wait for its sites."""

from collections.abc import Iterator
from typing import Any

from amaranth import Array, Cat, Mux, Signal, Value

from formal.channel import stored_words
from formal.harness import Bug, Harness, Inside, Proof
from stallscope.gateware.axi_memory.bursts import Bursts
from stallscope.gateware.axi_memory.master import AxiMaster, Sizes
from stallscope.gateware.logic import sum_of
from stallscope.gateware.queue import Queue
from stallscope.gateware.register_map import AXI_ADDRESS_BITS, PAGE_BITS

LOW, SLOTS, SITES = 2, 2, 2
"""LOW is the width of a word's place in its block."""
SIZES = Sizes(word_bytes=1, longest=1 << LOW, read_words=4, read_bursts=SLOTS, write_bursts=SLOTS)


def _queued(h: Harness, queue: Inside) -> list[tuple[Value, Value]]:
    """For each place in a queue of two, from its head on: whether it is in use, and what it holds."""
    level = queue.block.level
    h.invariant("level", level <= 2)
    return [(level > n, word) for n, word in enumerate(stored_words(h, queue, level, 2))]


def _gathered(h: Harness, inside: Inside, *, writes: bool) -> Value:
    """The invariants of a `Bursts`. Gives the number of words in the bursts that have yet to leave it."""
    block, bits = inside.block, len(inside.block.opened)
    waiting, sent = (block.opened - block.issued)[:bits], (block.issued - block.ended)[:bits]
    h.invariant("slots", waiting + sent <= SLOTS)
    h.assume(sent != 0, when=block.answered)

    def waits(slot: Any) -> Value:
        return (slot - block.issued)[: bits - 1] < waiting

    words = []
    for slot in range(SLOTS):
        first, last = inside.part("firsts").row(h.m, slot)[:LOW], inside.part("lasts").row(h.m, slot)
        h.invariant("ascending", first <= last, when=waits(slot))
        words.append(Mux(waits(slot), (last - first)[:LOW] + 1, 0))
    opens, slots, latests = (
        [inside.signal(f"{name}{site}") for site in range(SITES)] for name in ("open", "slot", "latest")
    )
    for is_open, slot, latest in zip(opens, slots, latests, strict=True):
        is_latest = inside.part("lasts").row(h.m, slot) == latest[:LOW]
        h.invariant("open", waits(slot) & is_latest & ~latest[:LOW].all(), when=is_open)
    h.invariant("apart", slots[0] != slots[1], when=Cat(opens).all())
    if writes:
        h.invariant("blocks", latests[0][LOW:] != latests[1][LOW:], when=Cat(opens).all())
    return sum_of(words)


def _commands(h: Harness, axi: Any, channel: str, queue: Inside) -> list[tuple[Value, Value]]:
    """The claims about AR or AW. Gives the queue's places, each with its burst's `len`."""
    address, length, valid = (getattr(axi, channel + wire) for wire in ("addr", "len", "valid"))
    h.claim("within_page", address[:PAGE_BITS] + length < 1 << PAGE_BITS, when=valid)
    places = _queued(h, queue)
    for is_used, entry in places:
        h.invariant("within_block", entry[:LOW] + entry[AXI_ADDRESS_BITS:] < 1 << LOW, when=is_used)
    return [(is_used, entry[AXI_ADDRESS_BITS:]) for is_used, entry in places]


def _beats(h: Harness, inside: Inside, commands: list[tuple[Value, Value]]) -> None:
    """AW and W may each run ahead of the other, so both are held to a list of the lengths of the last few bursts."""
    m, axi, writes = h.m, inside.block.axi, inside.part("writes").block
    lengths = Array(Signal(LOW, name=f"length{n}") for n in range(4))
    begun, addressed, sent, beat = Signal(2), Signal(2), Signal(2), Signal(LOW)
    with m.If(writes.o.valid & writes.o.ready):
        m.d.sync += [lengths[begun].eq(writes.o.payload.last - writes.o.payload.word[:LOW]), begun.eq(begun + 1)]
    m.d.sync += addressed.eq(addressed + (axi.awvalid & axi.awready))
    with m.If(axi.wvalid & axi.wready):
        m.d.sync += [beat.eq(Mux(axi.wlast, 0, beat + 1)), sent.eq(sent + axi.wlast)]
    h.claim("burst_length", axi.awlen == lengths[addressed], when=axi.awvalid)
    h.claim("burst_length", axi.wlast == (beat == lengths[sent]), when=axi.wvalid)
    h.claim("no_gap", axi.wvalid, when=beat != 0)

    h.invariant("addressed", (begun - addressed)[:2] == inside.part("aw").block.level)
    for n, (is_used, length) in enumerate(commands):
        h.invariant("commands", length == lengths[(addressed + n)[:2]], when=is_used)
    started, is_ending = inside.part("started"), axi.wvalid & axi.wlast
    h.invariant("sent", (begun - sent)[:2] == started.block.level + is_ending)
    for n, (is_used, span) in enumerate(_queued(h, started)):
        h.invariant("spans", span[:LOW] + lengths[(sent + is_ending + n)[:2]] == span[LOW : 2 * LOW], when=is_used)
    is_within = axi.wvalid & ~axi.wlast
    h.invariant("beat", inside.signal("beat") == Mux(is_within, beat + 1, 0))
    h.invariant("within", started.block.o.valid & (beat < lengths[sent]), when=is_within)


def master(h: Harness) -> None:
    block = AxiMaster([3] * SITES, [3] * SITES, word_bits=PAGE_BITS + 1, sizes=SIZES)
    inside, m, axi = h.add(block), h.m, block.axi
    h.free(block.i.valid, block.i.payload, block.o.ready, block.page)
    h.free(axi.arready, axi.awready, axi.wready, axi.bvalid, axi.bresp, axi.rvalid, axi.rdata, axi.rresp, axi.rlast)

    for channel in ("ar", "aw", "w"):
        valid, ready = getattr(axi, f"{channel}valid"), getattr(axi, f"{channel}ready")
        shown = Cat(
            getattr(axi, name) for name in axi.signature.members if name.startswith(channel) and "ready" not in name
        )
        h.claim("stable_valid", shown == h.past(shown), when=h.past(valid & ~ready))

    unissued = _gathered(h, inside.part("reads"), writes=False)
    _gathered(h, inside.part("writes"), writes=True)
    reads = _commands(h, axi, "ar", inside.part("ar"))
    _beats(h, inside, _commands(h, axi, "aw", inside.part("aw")))

    due, received, owed = Signal(4), inside.part("received").block, inside.signal("owed")
    m.d.sync += due.eq(due + Mux(axi.arvalid & axi.arready, axi.arlen + 1, 0) - axi.rvalid)
    h.assume(due != 0, when=axi.rvalid)
    h.claim("never_blocks", axi.rready & axi.bready & (received.i.ready | ~axi.rvalid))
    queued = sum_of([Mux(is_used, length + 1, 0) for is_used, length in reads])
    h.invariant("owed", (owed == unissued + queued + due + received.level) & (owed <= SIZES.read_words))

    h.cover("writes_a_burst", axi.awvalid & (axi.awlen == 2), axi.wvalid & ~axi.wready & axi.wlast, axi.bvalid)
    h.cover("fills_with_reads", axi.arvalid & ~axi.arready & (axi.arlen == 1), received.level == SIZES.read_words)


_BUGS = [
    Bug("withdraws", "stable_valid", AxiMaster, "_send_data", "with m.If(moves):", "with m.If(1):"),
    Bug("overwrites", "stable_valid", Queue, "elaborate", "~full if self._registered", "1 if self._registered"),
    Bug("wraps", "within_page", Bursts, "_gather", "word[:low] == latest[:low] + 1", "word[:low] != latest[:low]"),
    Bug("ends-early", "burst_length", AxiMaster, "_send_data", "axi.wlast.eq(is_last)", "axi.wlast.eq(1)"),
    Bug("asks-too-much", "never_blocks", AxiMaster, "_receive", "owed != most", "Const(1)"),
]


def proofs() -> Iterator[Proof]:
    yield Proof("axi-master", master, induction=2, reach=13, bugs=_BUGS)
