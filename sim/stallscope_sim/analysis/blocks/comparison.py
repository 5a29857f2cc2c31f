"""Says where a block's RTL and its stand-in differ.

The stand-in runs alone, on the very words that the RTL took. So a difference is that block's own, and no other's.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stallscope.builder import Program
from stallscope.builder.runtime import Runtime
from stallscope.design.blocks import TAPPED_CYCLES, Stream
from stallscope.design.editing import channel_accesses, edited
from stallscope.design.errors import Notice, StallscopeError
from stallscope.design.network import Kernel
from stallscope.design.packing import pack, unpack
from stallscope.design.resources import Channel, Link
from stallscope.design.statements import Read, Statement, Write
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.result import Result
from stallscope_sim.engine.wording import counted
from stallscope_sim.simulation import Simulation

from .taps import Tapped, read_tap

# A pace counts as different beyond this ratio, and beyond so many cycles for a pipeline to fill.
_TOLERANCE, _FILLING = 1.1, 32
_SLOWEST, _LONGEST_LATENCY = 4, 10_000


class _Counts(NamedTuple):
    """Whether each side has given all the words that it ever would."""

    model_is_whole: bool
    rtl_is_whole: bool


@dataclass(frozen=True)
class _End:
    stream: Stream
    channel: Channel
    rtl: Tapped

    @property
    def port(self) -> str:
        """Its name where the model runs alone. A block may read the channel that it writes."""
        return f"{self.channel.name}.{'in' if self.stream.is_input else 'out'}"


def differences(schedule: Schedule, result: Result, taps: Path) -> Iterator[Notice]:
    for position, unit in enumerate(schedule.units):
        kernel = unit.kernel
        if not (kernel.block and kernel.stand_in):
            continue
        sites = [at for at, site in enumerate(schedule.sites) if site.unit == position]
        ends = [
            _End(stream, each.channel, read_tap(taps, at, each.channel, result.sites[at].transfers))
            for stream, each, at in zip(kernel.block.streams, channel_accesses(kernel), sites, strict=True)
        ]
        try:
            found = list(_differences(schedule, result, kernel.stand_in, ends))
        except StallscopeError as error:
            found = [f"on the words that the RTL took, the model fails: {error}"]
        for text in found:
            yield Notice("model-differs", f"block '{kernel.name}' differs from its model: {text}", kernel.where)
        if any(len(end.rtl.words) < result.sites[at].transfers for end, at in zip(ends, sites, strict=True)):
            message = f"block '{kernel.name}' was compared with its model for the first {TAPPED_CYCLES:,} cycles only"
            yield Notice("partly-compared", message, kernel.where)


def _differences(schedule: Schedule, result: Result, model: Kernel, ends: list[_End]) -> Iterator[str]:
    outputs = [end for end in ends if not end.stream.is_input]
    has_inputs = len(outputs) < len(ends)
    cycles = [cycle for end in ends for cycle in (*end.rtl.cycles[:1], *end.rtl.cycles[-1:])]
    span = max(cycles, default=0) + 1 - min(cycles, default=0)
    # A model may never come to rest, as a source does not.
    simulation = _alone(schedule, model, ends, max_cycles=_SLOWEST * span + _LONGEST_LATENCY)
    alone = simulation.run(keep_data=True)
    counts = _Counts(alone.verdict != "limit", has_inputs and _gave_all(schedule, result, outputs))
    wrong = [text for end in outputs if (text := _first_difference(end, alone.data[end.port], counts))]
    caveat = ". The model has non-blocking accesses, so timing may be the cause" * simulation.has_non_blocking_sites
    yield from (text + caveat for text in wrong)
    if wrong or not has_inputs:
        return
    needed = max((site.last_cycle or 0 for site in alone.sites), default=0) + 1
    # Any other block has also waited, for a time that its ports do not tell.
    named = result.bottleneck
    sets_pace = named is not None and (named.kind, named.name) == ("kernel", model.name)
    if needed > _TOLERANCE * span + _FILLING or (sets_pace and span > _TOLERANCE * needed + _FILLING):
        yield (
            f"the RTL took {counted(span, 'cycle')} for its words, and the model takes {needed:,}, "
            "so `size` works with another pace than the RTL's"
        )


def _gave_all(schedule: Schedule, result: Result, outputs: list[_End]) -> bool:
    """A run that ends with its kernels, or whose readers stop, may leave words inside a block."""
    if result.verdict == "limit" or result.cycles >= TAPPED_CYCLES:
        return False
    own = {end.channel for end in outputs}
    plans = [(plan, each) for plan, each in zip(schedule.channels, result.channels, strict=True) if plan.channel in own]
    if all(plan.reader is None for plan, _ in plans):
        return True
    # A channel of depth 0 shows no word left over.
    is_at_rest = bool(result.hang) or all(kernel.autorun for kernel in schedule.network.kernels)
    return is_at_rest and all(plan.reader is None or (plan.slots and not each.leftover) for plan, each in plans)


def _alone(schedule: Schedule, model: Kernel, ends: list[_End], max_cycles: int) -> Simulation:
    """A design of the model between ports."""
    ports = {
        (end.channel, end.stream.is_input): Channel(
            end.port, end.channel.type, 0, model.where, Link(), end.rtl.words if end.stream.is_input else None
        )
        for end in ends
    }

    def at_port(each: Statement) -> Statement:
        if isinstance(each, Read | Write):
            return replace(each, channel=ports[each.channel, isinstance(each, Read)])
        return each

    kernels = (edited(model, at_port),)
    network = replace(schedule.network, channels=tuple(ports.values()), buffers=(), kernels=kernels, starts=None)
    return Simulation(Program(network, Runtime(), ()), values=True, max_cycles=max_cycles)


def _first_difference(end: _End, values: NDArray[Any], counts: _Counts) -> str | None:
    type, rtl, name = end.channel.type, end.rtl.words, end.channel.name
    model = pack(type, values)
    common = min(len(rtl), len(model))
    for at in np.flatnonzero((rtl[:common] != model[:common]).any(axis=1)):
        if len({end.stream.meaningful(int.from_bytes(each[at].tobytes(), "little")) for each in (rtl, model)}) > 1:
            theirs, ours = _shown(unpack(type, rtl[at : at + 1])[0]), _shown(values[at])
            word = f"word {at:,} of {name}, in cycle {end.rtl.cycles[at]:,}"
            return f"{word}, is {theirs} from the RTL and {ours} from the model"
    if (len(rtl) > common and counts.model_is_whole) or (len(model) > common and counts.rtl_is_whole):
        return f"for the same input, the RTL gives {name} {counted(len(rtl), 'word')} and the model {len(model):,}"
    return None


def _shown(value: Any) -> str:
    if names := getattr(getattr(value, "dtype", None), "names", None):
        return f"({', '.join(f'{name}={_shown(value[name])}' for name in names)})"
    return f"[{', '.join(map(_shown, value))}]" if isinstance(value, np.ndarray) else str(value)
