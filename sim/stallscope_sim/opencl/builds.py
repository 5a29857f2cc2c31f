"""The OpenCL programs that a host program builds, and the schedules under which they go onto the device."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Protocol

from stallscope.builder import Program
from stallscope.design.errors import Notice, Source
from stallscope.design.resources import Buffer, Pointer
from stallscope.design.types import U8
from stallscope.schedule import build_schedule
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.cache import cached
from stallscope_sim.engine.machine import memory_bytes
from stallscope_sim.host.allocation import Allocation

_LEAST_POOL, _LARGEST_NARROW_POOL = 1 << 20, (1 << 32) - (1 << 20)


@dataclass(frozen=True)
class BuildOptions:
    defines: tuple[tuple[str, str], ...] = ()
    include: tuple[str, ...] = ()
    fp_relaxed: bool = False
    no_interleaving: bool = False
    global_offsets: bool = False


class Reader(Protocol):
    def __call__(self, path: Path, options: BuildOptions) -> Program:
        """Compiles a file with the options of the command line, and these on top."""


@dataclass(frozen=True)
class HostProgram:
    """Stands among a design's host functions. Only a `HostedSimulation` can run it."""

    command: Sequence[str]
    kernels: Path
    """What any binary stands for."""
    read: Reader
    no_interleaving: bool
    charges_time: bool

    def __call__(self, host: object) -> None:
        raise AssertionError("a host program is no function")


@dataclass(eq=False)
class Build:
    path: Path
    options: BuildOptions
    program: Program
    loaded: "Loadable | None" = None
    """Set by its first launch."""


@dataclass(eq=False)
class Loadable:
    """A program with memory to allocate from."""

    program: Program
    schedule: Schedule
    positions: Mapping[str, int] = field(repr=False)
    """Of its kernels."""


class Builds:
    """What outlasts each of the host program's processes."""

    def __init__(
        self, host: HostProgram, depths: Mapping[str, int], notices: list[Notice], *, is_model: bool = True
    ) -> None:
        self.host, self._depths, self._notices, self._is_model = host, depths, notices, is_model
        self._known: dict[tuple[Path, BuildOptions], Build] = {}
        self._warned: set[tuple[str, Source | None]] = set()
        self.buffers_made = self.queues_made = self.user_events_made = 0

    def warn(self, notice: Notice) -> None:
        """Once for each kind and line."""
        if (key := (notice.code + notice.message[:24], notice.where)) not in self._warned:
            self._warned.add(key)
            self._notices.append(notice)

    def note_timing(self, what: str, where: Source) -> None:
        message = (
            f"{what}, so what the host does next may depend on timing. `check`, `size`, `--explain` and a hang's fix "
            "repeat the calls of this run; wait with clWaitForEvents to rule that out"
        )
        self.warn(Notice("host-timing", message, where))

    def file_of(self, source: bytes) -> Path:
        """Reports need a file that outlasts the run. The user's own serves if it has this text."""
        if source.rstrip().splitlines() == self._own_text.rstrip().splitlines():
            return self.host.kernels
        return cached("programs", [source], lambda folder: (folder / "program.cl").write_bytes(source)) / "program.cl"

    def build(self, path: Path, options: BuildOptions) -> Build:
        if (path, options) not in self._known:
            self._known[path, options] = Build(path, options, self.host.read(path, options))
        return self._known[path, options]

    def loadable(self, build: Build, alive: Collection[Allocation], *, with_offsets: bool) -> Loadable:
        """A binary does not say how it was compiled. A host that names banks shows that it is without interleaving."""
        if with_offsets and not build.options.global_offsets:
            build.options, build.loaded = replace(build.options, global_offsets=True), None
            build.program = self.host.read(build.path, build.options)
        if not build.loaded:
            is_banked = self.host.no_interleaving or build.options.no_interleaving
            is_banked |= any(each.bank is not None for each in alive)
            program = self._with_pools(build.program, is_banked, sum(each.count for each in alive))
            names = {name for each in program.network.channels for name in (each.name, each.array)}
            depths = {name: depth for name, depth in self._depths.items() if name in names}
            schedule = build_schedule(program.network, depths=depths)
            positions = {plan.kernel.name: position for position, plan in enumerate(schedule.kernels)}
            build.loaded = Loadable(program, schedule, positions)
        return build.loaded

    @property
    def launched(self) -> int:
        """From how many programs a launch has been enqueued."""
        return sum(build.loaded is not None for build in self._known.values())

    @cached_property
    def _own_text(self) -> bytes:
        return self.host.kernels.read_bytes()

    def _with_pools(self, program: Program, is_banked: bool, needed: int) -> Program:
        network = program.network
        pointers = [each for kernel in network.kernels for each in kernel.parameters if isinstance(each, Pointer)]
        if not pointers:
            return program
        banks: list[int | str | None] = [None]
        if is_banked or not network.memory_compiler.interleaves_banks:
            banks = [*range(network.banks.count)]
        banks += sorted({each.location for each in pointers if each.location and each.location != network.banks.name})
        size = max(_LEAST_POOL, 1 << (2 * needed).bit_length())
        if self._is_model:  # Pages take memory only once they are used.
            size = min(max(size, _LARGEST_NARROW_POOL), memory_bytes() // len(banks) // _LEAST_POOL * _LEAST_POOL)
        where = network.kernels[0].where
        pools = tuple(Buffer(f"memory{at}", U8, size, bank, where, is_pool=True) for at, bank in enumerate(banks))
        return replace(program, network=replace(network, buffers=pools))
