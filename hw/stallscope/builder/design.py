"""`ss.Design`: collects a design's parts, checking each at the line that declares it."""

import copy
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from types import FunctionType
from typing import Any, TypeVar, overload

from stallscope.design import limits
from stallscope.design.blocks import MOST_QUIET_CYCLES, QUIET_CYCLES
from stallscope.design.compiler import compiler_named
from stallscope.design.errors import Source, StallscopeError
from stallscope.design.network import Kernel, Start
from stallscope.design.resources import Banks, Channel, Words
from stallscope.design.sidebands import checked_sideband
from stallscope.frontend.python import compile_kernel, ir_type
from stallscope.frontend.python.caller import blaming, caller, callers_locals
from stallscope.frontend.python.handles import BufferHandle, ChannelHandle, KernelHandle
from stallscope.frontend.python.signatures import checks_methods
from stallscope.frontend.python.types import DataType
from stallscope.frontend.reports import read_report
from stallscope.frontend.reports.sources import covers, uncovered_error

from .blocks import block_kernel, with_stand_in
from .boards import board_named
from .compilers import options_in_force
from .data import as_words
from .kernel_files import base_folder, kernel_file_path, read_kernel_file
from .parts import Parts
from .runtime import Runtime
from .traffic import checked_link, with_traffic


class _Unstated(int):
    """A default that can be told from the same number, given."""


CLOCK_MHZ = _Unstated(300)

_HostFunction = TypeVar("_HostFunction", bound=Callable[[Any], object])


@checks_methods
class Design:
    """Kernels, the channels and buffers that they use, and the host threads that launch them."""

    def __init__(
        self,
        clock_mhz: float = CLOCK_MHZ,
        board: str | None = None,
        runtime: Runtime | None = None,
        compiler: str | None = None,
        vendor_report: str | os.PathLike[str] | None = None,
    ) -> None:
        """The figures of `vendor_report` replace the estimates, and its clock replaces the default one."""
        where = self._where = caller()
        if not isinstance(vendor_report, str | os.PathLike | None):
            raise StallscopeError(f"vendor_report is {vendor_report!r}: give the path of a report's folder", where)
        if not isinstance(runtime, Runtime | None):
            raise StallscopeError(f"runtime is {runtime!r}: give an ss.Runtime(...)", where)
        with blaming(where):
            preset = self._preset = None if board is None else board_named(board)
            self._options = options_in_force(None if compiler is None else compiler_named(compiler))
            if vendor_report is not None and not self._options.report:
                self._options = replace(self._options, report=read_report(base_folder(where) / vendor_report))
        report = self._options.report
        if clock_mhz is CLOCK_MHZ:
            clock_mhz = (report and report.clock_mhz) or int(CLOCK_MHZ)
        clock_mhz = limits.checked_quantity(clock_mhz, "clock_mhz", where)
        self._files: dict[str, bool] = {}
        """Of each OpenCL file, whether the report covers it."""
        self._board = board
        self._file_steps: list[Callable[[Design], object]] = []
        """What was done with OpenCL files, so that it can be done again under another compiler."""
        self._parts = Parts(clock_mhz, preset.banks if preset else Banks(), preset.links if preset else None)
        self._runtime = runtime or (preset.runtime if preset else Runtime())
        self._hosts: list[Callable[[Any], object]] = []
        # The lines of calls `d.kernel(...)` whose decorator has not been applied yet.
        self._unapplied: list[Source] = []
        self._has_host_program = False
        self._known_results: Mapping[str, Words] | None = None
        self._starts: tuple[Start, ...] | None = None

    def __setattr__(self, name: str, value: object) -> None:
        # The constructor has taken these already, so the run would go on with the old value, and not say so.
        if name in ("clock_mhz", "board", "runtime", "compiler", "vendor_report"):
            raise StallscopeError(f"{name} cannot be set afterwards: give it as ss.Design({name}=...)", caller())
        super().__setattr__(name, value)

    def channel(self, name: str, type: DataType, depth: int = 0) -> ChannelHandle:
        """A FIFO from one kernel to one kernel, which holds exactly `depth` values."""
        where = caller()
        self._parts.check_resource_name(name, "a channel", where)
        return self._add_channels(name, [Channel(name, ir_type(type), _depth(name, depth, where), where)], where)[0]

    def channels(self, name: str, type: DataType, count: int, depth: int = 0) -> list[ChannelHandle]:
        """An array of channels, named `name[0]` and so on."""
        where = caller()
        self._parts.check_resource_name(name, "a channel array", where)
        element, depth = ir_type(type), _depth(name, depth, where)
        count = limits.checked_count(count, f"the count of channel array '{name}'", 0, limits.CHANNELS, where)
        members = [Channel(f"{name}[{number}]", element, depth, where, array=name) for number in range(count)]
        return self._add_channels(name, members, where)

    def link(
        self,
        name: str,
        type: DataType,
        gbit_per_s: float | None = None,
        latency_ns: float = 0,
        pad_to_bits: int | None = None,
        data: Any = None,
        *,
        depth: int = 0,
        lossy: bool = False,
        arrivals: Any = None,
        ready: Any = None,
        sideband: Mapping[str, str] | None = None,
    ) -> ChannelHandle:
        """An I/O channel. An end that no kernel uses is a port: an input offers `data`, and an output is recorded.

        A `lossy` input cannot wait, and `arrivals` has the first cycle of each of its words. An output's sink is
        `ready` by a repeating pattern. `sideband` names the fields that are exported as `tlast` and the like.
        """
        where, of = caller(), f"of link '{name}'"
        self._parts.check_resource_name(name, "a link", where)
        element = ir_type(type)
        wire = checked_link(gbit_per_s, latency_ns, pad_to_bits, self._parts.clock_mhz, of, where)
        wire = with_traffic(wire, lossy, arrivals, ready, of, where)
        if sideband is not None:
            wire = replace(wire, sideband=checked_sideband(element, sideband, f"sideband {of}", where))
        words = None if data is None else as_words(element, data, f"the data {of}", where)
        channel = Channel(name, element, _depth(name, depth, where), where, wire, words)
        return self._add_channels(name, [channel], where)[0]

    def buffer(
        self, name: str, type: DataType, count: int, data: Any = None, bank: int | str | None = None
    ) -> BufferHandle:
        """Global memory that starts as `data`, or as zeros. `bank` is a number, or a `buffer_location`'s name.

        Buffers that name no bank take the banks in turn. If none gives a number, Intel's compilers interleave them.
        """
        where, element = caller(), ir_type(type)
        self._parts.check_buffer(name, element, count, where)
        words = None if data is None else as_words(element, data, f"the data of buffer '{name}'", where)
        return BufferHandle(self._parts.add_buffer(name, element, count, words, bank, where))

    def opencl(
        self,
        path: str | os.PathLike[str],
        defines: Mapping[str, object] | None = None,
        include: Sequence[str | os.PathLike[str]] = (),
        *,
        functions: Mapping[str, tuple[int, str | os.PathLike[str]]] | None = None,
        fp_relaxed: bool = False,
    ) -> None:
        """Adds the kernels and channels of an OpenCL C file. Paths are relative to the file that makes this call.

        `functions` gives each HDL library function its latency in cycles, and the file that holds its C model.
        `fp_relaxed` lets sums and products of floats be regrouped, as `aoc -fp-relaxed` does.
        """
        where = caller()
        if fp_relaxed not in (True, False):
            raise StallscopeError(f"fp_relaxed is {fp_relaxed!r}: give True or False", where)
        given = [copy.copy(each) for each in (path, defines or {}, include, functions or {})]
        with blaming(where):
            self._file_step(lambda design: design._add_file(*given, where=where, fp_relaxed=fp_relaxed))

    def connect(
        self,
        out_io: Any,
        in_io: str | None,
        gbit_per_s: float | None = None,
        latency_ns: float = 0,
        pad_to_bits: int | None = None,
        *,
        lossy: bool = False,
        arrivals: Any = None,
        ready: Any = None,
        sideband: Mapping[str, str] | None = None,
    ) -> None:
        """Joins two `io("...")` channels, or two that have one end each, by a link.

        Data in place of `out_io` feeds a port, and None leaves an end open. The options of a port are those of `link`.
        """
        where = caller()
        wire = checked_link(gbit_per_s, latency_ns, pad_to_bits, self._parts.clock_mhz, "of this connection", where)
        wire, fields = with_traffic(wire, lossy, arrivals, ready, "of this connection", where), copy.copy(sideband)
        with blaming(where):
            self._file_step(lambda design: design._parts.io.connect(out_io, in_io, wire, fields, where))

    @overload
    def kernel(
        self, function: Callable[..., object], /, *, name: str | None = None, autorun: bool = False, units: int = 1
    ) -> KernelHandle: ...

    @overload
    def kernel(
        self, /, *, name: str | None = None, autorun: bool = False, units: int = 1
    ) -> Callable[[Callable[..., object]], KernelHandle]: ...

    def kernel(self, function: Any = None, /, *, name: str | None = None, autorun: bool = False, units: int = 1) -> Any:
        """Compiles a function to a kernel with `units` compute units. An autorun kernel needs no launch."""
        where = caller()
        units = limits.checked_count(units, "the kernel's number of units", 1, limits.UNITS, where)
        if autorun not in (True, False):
            raise StallscopeError(f"autorun is {autorun!r}: give True or False", where)
        if function is not None:
            return self._add_kernel(function, name, bool(autorun), units)
        self._unapplied.append(where)

        def decorate(function: Callable[..., object]) -> KernelHandle:
            self._unapplied = [other for other in self._unapplied if other is not where]
            return self._add_kernel(function, name, bool(autorun), units)

        return decorate

    def rtl(
        self,
        name: str,
        block: object,
        inputs: Mapping[str, ChannelHandle | Sequence[ChannelHandle]] | None = None,
        outputs: Mapping[str, ChannelHandle | Sequence[ChannelHandle]] | None = None,
        model: Callable[[], object] | KernelHandle | None = None,
        quiet_cycles: int = QUIET_CYCLES,
    ) -> None:
        """Puts an Amaranth component or an `ss.Verilog` between channels, by the names of its streams.

        `model` is a kernel that stands in for it on the fast model. `quiet_cycles` is the longest that it works with no
        handshake.
        """
        where = caller()
        declared = model._kernel if isinstance(model, KernelHandle) else None
        if not (declared and declared.name == name):
            self._parts.check_kernel_name(name, where, "give the block another")
        quiet_cycles = limits.checked_count(quiet_cycles, "quiet_cycles", 1, MOST_QUIET_CYCLES, where)
        with blaming(where):
            compiled = block_kernel(name, block, inputs, outputs, quiet_cycles, self._parts.blocks, where)
            kernel, stand_in = replace(compiled.kernel, compiler=self._options.for_python()), declared
            if isinstance(model, FunctionType) and model.__name__ != "<lambda>":
                written = compile_kernel(model, name, autorun=True, units=1, nearby=callers_locals())
                compiled = replace(compiled, notices=(*compiled.notices, *written.notices))
                stand_in = replace(written.kernel, compiler=kernel.compiler)
            if model is not None and not stand_in:
                raise StallscopeError(f"model is {model!r}: give a function, written with `def` as a kernel is")
            kernel = with_stand_in(kernel, stand_in) if stand_in else kernel
        self._parts.add_kernel(replace(compiled, kernel=kernel), where, instead_of=declared)

    def host(self, function: _HostFunction) -> _HostFunction:
        """Adds a host thread, which is called with the host when a run starts."""
        where = caller()
        suspends = (inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction)
        if any(test(function) for test in suspends):
            raise StallscopeError("a host function is a plain one: remove `async` or `yield`", where)
        try:
            inspect.signature(function).bind(None)
        except (TypeError, ValueError):
            raise StallscopeError("@d.host needs a function of one parameter: write `def main(h):`", where) from None
        self._hosts.append(function)
        return function

    def _file_step(self, step: Callable[["Design"], object]) -> None:
        step(self)
        self._file_steps.append(step)

    def _add_file(self, *given: object, where: Source | None, fp_relaxed: bool = False) -> tuple[Kernel, ...]:
        path, defines, include, functions = given
        found, report = kernel_file_path(path, where), self._options.report
        options = (
            self._options.for_report(report)
            if report and covers(report, found)
            else replace(self._options, report=None)
        )
        compiler = options.for_opencl(self._preset, fp_relaxed=fp_relaxed)
        file = read_kernel_file(path, defines, include, functions, self._preset, compiler, where, options.report)
        notices = options.opencl_notices(self._preset, self._parts.clock_mhz, file.kernels[0].where)
        self._parts.add_file(replace(file, notices=(*file.notices, *notices)))
        self._files[str(found)] = options.report is not None
        return file.kernels

    def _check_report_is_used(self) -> None:
        if self._options.report and not any(self._files.values()):
            raise uncovered_error(self._options.report, self._files)

    def _add_channels(self, name: str, channels: list[Channel], where: Source) -> list[ChannelHandle]:
        channels = [replace(channel, compiler=self._options.for_python()) for channel in channels]
        self._parts.add_channels(name, channels, where)
        return [ChannelHandle(channel) for channel in channels]

    def _add_kernel(self, function: object, name: str | None, autorun: bool, units: int) -> KernelHandle:
        where = caller()
        if not isinstance(function, FunctionType):
            raise StallscopeError(
                f"@d.kernel was given {function!r}: put it on a plain `def`, with options by name, "
                'as in @d.kernel(name="send")',
                where,
            )
        if function.__name__ == "<lambda>":
            raise StallscopeError("a lambda cannot be a kernel: write it with `def`", where)
        name = function.__name__ if name is None else name
        self._parts.check_kernel_name(name, where)
        with blaming(where):
            compiled = compile_kernel(function, name, autorun=autorun, units=units, nearby=callers_locals())
        compiled = replace(compiled, kernel=replace(compiled.kernel, compiler=self._options.for_python()))
        self._parts.add_kernel(compiled, where)
        return KernelHandle(compiled.kernel)


def _depth(name: str, depth: int, where: Source) -> int:
    return limits.checked_count(depth, f"the depth of channel '{name}'", 0, limits.DEPTH, where)
