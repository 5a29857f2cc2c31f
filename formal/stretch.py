"""However a kernel's channels stall, no stretch holds more steps than the schedule gave it room for.

A stretch cannot stall, so it puts values into its queues and takes them out without asking. That is safe only if none
is ever full or empty at that moment.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial

from amaranth import Signal, Value

import stallscope as ss
from formal.harness import Bug, Harness, Proof, ones
from stallscope.builder import finalize
from stallscope.gateware import Channel
from stallscope.gateware.compute_unit import ComputeUnit
from stallscope.gateware.datapath import Datapath
from stallscope.gateware.queue import Queue
from stallscope.gateware.stations import Stations
from stallscope.schedule import build_schedule


def one_stretch(latency: int, ii: int) -> ss.Design:
    d = ss.Design()
    source, sink = d.link("source", ss.u8), d.link("sink", ss.u8)

    @d.kernel(autorun=True)
    def forward():
        for _ in ss.loop(100, ii=ii, latency=latency):
            sink.write(source.read())

    return d


def two_stretches() -> ss.Design:
    """One value comes out of an operator, and another is carried past a station."""
    d = ss.Design()
    source, first, second = (d.link(name, ss.u8) for name in ("source", "first", "second"))

    @d.kernel(autorun=True)
    def square():
        value = source.read()
        first.write(value * value)
        ss.fence()
        second.write(value)

    return d


def stretches(h: Harness, design: Callable[[], ss.Design]) -> None:
    schedule = build_schedule(finalize(design()).network)
    (pipeline,) = schedule.units[0].pipelines
    unit = ComputeUnit(schedule, 0)
    inside = h.add(unit)
    h.free(*(wire for source in unit.inputs.values() for wire in (source.valid, source.payload)))
    h.free(*(sink.ready for sink in unit.outputs.values()))

    leaves = [inside.signal(f"p0_s{number}_left") for number in range(len(pipeline.stations))]
    departures = [h.history(left, pipeline.latency) for left in leaves]
    counts = [Signal(station.capacity.bit_length() + 1) for station in pipeline.stations[:-1]]
    for number, (count, station) in enumerate(zip(counts, pipeline.stations, strict=False)):
        h.m.d.sync += count.eq(count + leaves[number] - leaves[number + 1])
        h.claim("capacity", count <= station.capacity)
        h.claim("latency", count > ones(departures[number][: station.length - 1]), when=leaves[number + 1])
        h.invariant("held", inside.signal(f"p0_s{number}_held") == count)
        if station.length > 1:
            under_way = ones(departures[number][: station.length])
            h.invariant("arrived", inside.signal(f"p0_s{number}_arrived") + under_way == count)
        else:
            h.invariant("arrived", count >= departures[number][0])

    def beyond(pulse: Signal) -> Value:
        """How many steps in the pipeline are past the point that a pulse marks."""
        station, cycles = (int(number or 0) for number in re.findall(r"p0_s(\d+)_left(\d*)", pulse.name)[0])
        return sum(counts[station:]) - ones(departures[station][:cycles])

    queues = [part.block for part in inside.parts if isinstance(part.block, Queue | Channel)]
    for queue in queues:
        h.claim("no_overflow", queue.i.ready, when=queue.i.valid)
        h.claim("no_underflow", queue.o.valid, when=queue.o.ready)
        entered, left = (beyond(inside.source_of(wire)) for wire in (queue.i.valid, queue.o.ready))
        h.invariant("level", queue.level == entered - left)
    if not queues:
        raise LookupError("the design carries no value through a queue; update the proof")

    h.cover("fills_and_drains", counts[0] == pipeline.stations[0].capacity, sum(counts) == 0)


_DESIGNS = {
    "stretch-1": (partial(one_stretch, 1, 1), 1),
    "stretch-4": (partial(one_stretch, 4, 1), 4),
    "stretch-5-ii-2": (partial(one_stretch, 5, 2), 5),
    "stretch-pair": (two_stretches, 4),
}
_BUGS = {
    "stretch-4": [Bug("ignores-room", "capacity", Stations, "_stretch", "held != station.capacity", "Const(1)")],
    "stretch-pair": [Bug("queue-too-short", "no_overflow", Datapath, "_move", "else steps", "else steps - 1")],
}


def proofs() -> Iterator[Proof]:
    for name, (design, latency) in _DESIGNS.items():
        # After a stretch's latency, its delay lines hold nothing of the state that the induction started from.
        build = partial(stretches, design=design)
        yield Proof(name, build, induction=latency + 2, reach=3 * latency + 6, bugs=_BUGS.get(name, ()))
