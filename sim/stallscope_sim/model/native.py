"""Machine code that is ready at once, and gives way to optimised code once it has been used enough to pay for that."""

import ctypes
import subprocess
import sys
import tempfile
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm

from stallscope_sim.engine.cache import Kept

from . import compiler

_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 2, *[ctypes.c_int64] * 3)
# Optimising starts after about a seventh of the time that it will take, so that a short run does not pay for it.
_LEAST_SECONDS, _SECONDS_A_CHARACTER = 0.05, 2e-7


class Native:
    """Compiles `assembly`, or finds it in the cache.

    Each entry is a function of the state, the heap and three integers, and returns how many cycles it stepped through.
    """

    def __init__(self, assembly: str, entries: Sequence[str], *, optimize_after: float | None = None) -> None:
        """`optimize_after` is in seconds spent in the unoptimised code. By default it goes by the code's size."""
        if optimize_after is None:
            optimize_after = max(_LEAST_SECONDS, _SECONDS_A_CHARACTER * len(assembly))
        self._assembly, self._entries, self._seconds_left = assembly, entries, optimize_after
        self._optimizer: _Optimizer | None = None
        key = [
            assembly,
            Path(compiler.__file__).read_text(encoding="utf-8"),
            llvmlite.__version__,
            *compiler.processor(),
        ]
        self._quick, self._optimized = (Kept("model", [*key, level]) for level in ("quick", "optimized"))
        code = self._optimized.read()
        self.is_optimized = code is not None or optimize_after <= 0
        if code is None:
            kept = self._optimized if self.is_optimized else self._quick
            code = kept.read() or kept.write(compiler.object_code(assembly, optimized=self.is_optimized))
        self._load(code)

    def call(self, entry: str, *arguments: int, through: Callable[..., int] | None = None) -> int:
        """`through` makes the call instead. It gets the entry's function before the arguments."""
        function = partial(through, self._functions[entry]) if through else self._functions[entry]
        if self.is_optimized:
            return function(*arguments)
        began = time.perf_counter()
        stepped = function(*arguments)
        self._seconds_left -= time.perf_counter() - began
        if self._seconds_left <= 0:
            self._optimizer = self._optimizer or _Optimizer(self._assembly)
            if code := self._optimizer.result():
                self._load(self._optimized.write(code))
                self.is_optimized = True
        return stepped

    def _load(self, code: bytes) -> None:
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), compiler.target_machine(optimized=False))
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        self._functions: dict[str, Callable[..., int]] = {
            name: _SIGNATURE(self._engine.get_function_address(name)) for name in self._entries
        }


class _Optimizer:
    """A child process, so that the run goes on meanwhile, and can end without waiting for it."""

    def __init__(self, assembly: str) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        with suppress(OSError), tempfile.TemporaryFile() as source:
            source.write(assembly.encode())
            source.seek(0)
            self._output = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `_end`)
            # With -P, the script's neighbours cannot stand in for modules of the standard library.
            command, silent = [sys.executable, "-P", compiler.__file__, str(self._output.fileno())], subprocess.DEVNULL
            self._process = subprocess.Popen(
                command, stdin=source, stdout=silent, stderr=silent, pass_fds=[self._output.fileno()]
            )
            weakref.finalize(self, _end, self._process, self._output.close)

    def result(self) -> bytes | None:
        """The object code, once it is ready. If the child fails it never is, which costs only speed."""
        if self._process is None or self._process.poll() != 0:
            return None
        self._output.seek(0)
        return self._output.read()


def _end(process: "subprocess.Popen[bytes]", close: Callable[[], None]) -> None:
    process.kill()
    process.wait()
    close()
