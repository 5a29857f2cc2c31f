"""Runs a test bench against the model, one call after the other, and keeps the calls."""

import signal
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from stallscope.builder import finalize
from stallscope.builder.hls import ProjectDesign
from stallscope.design.errors import Notice, StallscopeError
from stallscope.design.resources import Buffer, Channel, Words
from stallscope.design.types import byte_size
from stallscope.frontend.hls.project import Project
from stallscope.schedule import build_schedule
from stallscope_sim.engine.interruptible import interruptibly
from stallscope_sim.engine.result import KernelFault
from stallscope_sim.host.device import Device
from stallscope_sim.host.execution import MODEL_PATIENCE
from stallscope_sim.host.exits import Exits
from stallscope_sim.model import Model, ModelCode

from .building import built_testbench, bytes_of
from .exchange import Bench, EndedError
from .replaying import Call, launches_of, replay

_AMPLE = 1 << 20
"""The words that each channel gets after a hang, so that the test bench can go on and show its later calls."""


class _StoppedError(Exception):
    """The design cannot answer the call."""


def drive(design: ProjectDesign, project: Project, depths: Mapping[str, int], max_cycles: int | None) -> None:
    """Gives the design the test bench's data and calls."""
    program = built_testbench(project, design.hardware.ports, design.hardware.where)
    recorder = _Recorder(design, depths, max_cycles)
    with closing(Bench(program, project.testbench_arguments, project.folder)) as bench:
        try:
            while True:
                recorder.answer(bench)
        except EndedError:
            _check_ending(bench.status() if bench.is_heard and not recorder.is_clogged else 0, recorder.calls, project)
        except (_StoppedError, KernelFault):
            message = f"call {len(recorder.calls)} did not return, so the test bench was stopped there"
            design.warn(Notice("testbench-stopped", message, project.testbench[0].where))
    for stream in recorder.streams:
        if stream.is_input:
            design.feed(stream.channel, np.concatenate([*stream.taken, stream.offered]))
    design.replay(partial(replay, recorder.calls, design.hardware.where), recorder.results())
    recorder.close()


def _check_ending(status: int, calls: list[Call], project: Project) -> None:
    where = project.testbench[0].where
    if status < 0:
        name = signal.Signals(-status).name
        raise StallscopeError(
            f"the test bench was ended by {name}: check the sizes of the arrays that it passes",
            where,
        )
    if status:
        raise StallscopeError(f"the test bench ended with status {status}, so it failed: see what it printed", where)
    if not calls:
        raise StallscopeError(
            f"the test bench never called '{project.top}': call it, or name the right top function", where
        )


@dataclass
class _Stream:
    channel: Channel
    position: int | None
    """In the schedule, unless the design leaves it alone."""
    is_input: bool
    offered: Words
    taken: list[Words] = field(default_factory=list)
    moved: int = 0


class _Recorder:
    def __init__(self, design: ProjectDesign, depths: Mapping[str, int], max_cycles: int | None) -> None:
        self._max_cycles = max_cycles
        schedule = self._schedule = build_schedule(finalize(design).network, depths=depths)
        self._model = Model(schedule, code=interruptibly(partial(ModelCode, schedule, values=True)))
        self._device = Device(schedule, self._model)
        self._exits = [Exits(plan) for plan in schedule.kernels]
        self._running: set[int] = set()
        positions = {plan.channel: at for at, plan in enumerate(schedule.channels)}
        inputs = {plan.channel for plan in schedule.channels if plan.writer is None}
        self.streams = [
            _Stream(channel, positions.get(channel), channel in inputs, _words(b"", byte_size(channel.type)))
            for port in design.hardware.ports
            for channel in port.channels
        ]
        buffers = {buffer.name: buffer for buffer in schedule.network.buffers}
        self._ports = [(port, buffers.get(port.name)) for port in design.hardware.ports if not port.channels]
        self._held: dict[Buffer, bytes] = {}
        """What each port's memory holds between calls."""
        self.calls: list[Call] = []
        self.is_clogged = False
        """A process that never ends waits for room, so the run itself will show a hang."""

    def answer(self, bench: Bench) -> None:
        is_call = bench.number()
        for stream in self.streams:
            self._offer(stream, bench)
        awaited = self._launch(self._new_call(bench)) if is_call else set()
        self._run(awaited, bench)
        reply: list[int | bytes] = []
        counters = self._model.counters().channels if self.streams else ()
        for stream in self.streams:
            if stream.position is None:
                reply += [0, 0]
            elif stream.is_input:
                count = len(stream.offered) - counters[stream.position].unsent - counters[stream.position].fill
                stream.taken.append(stream.offered[:count])
                stream.offered = stream.offered[count:]
                reply += [count, 0]
            else:
                words = self._model.recorded(stream.position, stream.moved)
                stream.moved += len(words)
                reply += [0, len(words), words.tobytes()]
        for port, buffer in self._ports if is_call else ():
            if buffer and port.is_written:
                self._held[buffer] = self._device.read(buffer, 0, buffer.count)[:, : byte_size(buffer.type)].tobytes()
                reply.append(self._held[buffer])
        bench.reply(reply)

    def results(self) -> dict[str, Words]:
        outputs = (each for each in self.streams if not each.is_input)
        found = {
            each.channel.name: self._model.recorded(each.position) for each in outputs if each.position is not None
        }
        return found | {buffer.name: _words(data, byte_size(buffer.type)) for buffer, data in self._held.items()}

    def close(self) -> None:
        self._model.close()

    def _offer(self, stream: _Stream, bench: Bench) -> None:
        size = byte_size(stream.channel.type)
        kept, new = bench.number(), _words(bench.take(bench.number() * size), size)
        if stream.is_input and stream.position is not None and (len(new) or kept != len(stream.offered)):
            stream.offered = np.concatenate([stream.offered[:kept], new])
            self._model.offer(stream.position, stream.offered)

    def _new_call(self, bench: Bench) -> Call:
        call = Call({}, {})
        for port, buffer in self._ports:
            data = bench.take(bytes_of(port))
            if port.parameter:
                call.values[port.name] = int.from_bytes(data, "little")
            elif buffer and data and data != self._held.get(buffer):
                self._held[buffer], call.contents[buffer] = data, _words(data, byte_size(buffer.type))
                self._device.write(buffer, 0, call.contents[buffer])
        self.calls.append(call)
        return call

    def _launch(self, call: Call) -> set[int]:
        """Gives the kernels that will end."""
        launches = [each for each in launches_of(self._schedule, call) if each.kernel not in self._running]
        for launch in launches:
            self._device.start(launch)
        self._running.update(each.kernel for each in launches)
        return {each.kernel for each in launches if not self._exits[each.kernel].has_none(each.arguments)}

    def _run(self, awaited: set[int], bench: Bench) -> None:
        """Until those have ended, and then until whatever never ends has come to rest."""
        device, schedule = self._device, self._schedule
        while awaited & self._running:
            stop = device.advance(self._max_cycles, stop_when_quiet=True)
            self._running -= set(stop.ended)
            if stop.ended:
                continue
            if not (bench.is_heard and (stop.quiet or stop.livelock)):
                bench.fall_silent()
                raise _StoppedError
            bench.fall_silent()
            for position, plan in enumerate(schedule.channels):
                if not plan.channel.is_fixed and not plan.channel.link:
                    self._model.deepen(position, plan.slots + _AMPLE)
        device.advance(min(device.cycle + MODEL_PATIENCE, self._max_cycles or 1 << 62), stop_when_quiet=True)
        if self._running or any(plan.kernel.autorun for plan in schedule.kernels):
            sites = zip(schedule.sites, self._model.counters().sites, strict=True)
            self.is_clogged = any(site.op == "write" and counted.waiting for site, counted in sites)


def _words(data: bytes, size: int) -> Words:
    return np.frombuffer(data, np.uint8).reshape(-1, size)
