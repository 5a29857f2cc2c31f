"""Which compiler times each part of a design. It cannot be changed later, as kernels are compiled as they are met."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache

from stallscope.design.compiler import NATIVE, Compiler, compiler_named
from stallscope.design.errors import Notice, Source
from stallscope.design.reported import VendorReport

from .boards import Board

_OPENCL_WITHOUT_BOARD, _HLS = "intel-arria-10", "vitis"
_ROUNDING = 0.002
"""Of a clock, where a report gives its period in two decimals."""


@dataclass(frozen=True)
class CompilerOptions:
    """What a command asks of the designs that it loads."""

    compiler: Compiler | None = None
    """In place of the design's own choice."""
    fp_relaxed: bool = False
    builds_gateware: bool = False
    """Parts for which nobody names a compiler then take `native`, whose circuits suit open FPGAs."""
    report: VendorReport | None = None
    """In place of the design's own."""
    estimates_only: bool = False
    """A report then only says how the sources are compiled."""
    global_offsets: bool = False

    def for_report(self, report: VendorReport) -> "CompilerOptions":
        """For a file that the report covers, which is compiled as it was then."""
        own = compiler_named(report.compiler) if report.compiler else None
        return replace(
            self,
            compiler=self.compiler or own,
            fp_relaxed=self.fp_relaxed or report.fp_relaxed,
            builds_gateware=False,
            report=report.without_figures() if self.estimates_only else report,
        )

    def for_python(self) -> Compiler:
        return self.compiler or NATIVE

    def for_opencl(self, board: Board | None, *, fp_relaxed: bool = False) -> Compiler:
        compiler = self.compiler or (NATIVE if self.builds_gateware else _usual_for_opencl(board))
        return _with_flags(compiler, fp_relaxed or self.fp_relaxed, self.global_offsets)

    def for_hls(self) -> Compiler:
        compiler = self.compiler or (NATIVE if self.builds_gateware else compiler_named(_HLS))
        return _with_flags(compiler, self.fp_relaxed, global_offsets=False)

    def hls_notices(self, clock_mhz: float, top: Source) -> Iterator[Notice]:
        yield from self._clock_notices(clock_mhz, top)
        if self.builds_gateware and not self.compiler:
            yield _native_timing("C++", _HLS, top)

    def opencl_notices(self, board: Board | None, clock_mhz: float, file: Source) -> Iterator[Notice]:
        yield from self._clock_notices(clock_mhz, file)
        if self.builds_gateware and not self.compiler:
            yield _native_timing("OpenCL C", _usual_for_opencl(board).name, file)

    def _clock_notices(self, clock_mhz: float, file: Source) -> Iterator[Notice]:
        if self.report and self.report.clock_mhz and abs(self.report.clock_mhz - clock_mhz) > clock_mhz * _ROUNDING:
            yield Notice(
                "report-unmet",
                f"the clock is {clock_mhz:g} MHz, as stated: state none for the report's {self.report.clock_mhz} MHz",
                file,
            )


def _native_timing(language: str, usual: str, where: Source) -> Notice:
    message = (
        f"this gateware has the timing of compiler 'native', which suits open FPGAs, but `run` times {language} by "
        f"'{usual}'. For the same cycles in both, name one compiler with --compiler or ss.Design(compiler=)"
    )
    return Notice("native-timing", message, where)


def _usual_for_opencl(board: Board | None) -> Compiler:
    return compiler_named(board.compiler if board else _OPENCL_WITHOUT_BOARD)


@cache
def _with_flags(compiler: Compiler, fp_relaxed: bool, global_offsets: bool) -> Compiler:
    if not (fp_relaxed or global_offsets):
        return compiler
    return replace(compiler, fp_relaxed=fp_relaxed, global_offsets=global_offsets)


_NO_OPTIONS = CompilerOptions()
_options: ContextVar[CompilerOptions] = ContextVar("compiler options", default=_NO_OPTIONS)


@contextmanager
def compiling_with(options: CompilerOptions) -> Iterator[None]:
    """For the designs that are made in here."""
    token = _options.set(options)
    try:
        yield
    finally:
        _options.reset(token)


def overriding_compiler(compiler: Compiler | None) -> AbstractContextManager[None]:
    return compiling_with(CompilerOptions(compiler))


def options_in_force(own: Compiler | None) -> CompilerOptions:
    """For a design that names the compiler `own`."""
    options = _options.get()
    return replace(options, compiler=options.compiler or own)
