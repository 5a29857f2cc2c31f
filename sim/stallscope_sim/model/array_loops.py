"""Loops over NumPy arrays that NumPy has no operation for, compiled at their first call."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from .emit.code import Code
from .emit.numbers import POINTER, WORD, Number, Operand
from .native import Native


class Items:
    """An array of signed integers in the generated code."""

    def __init__(self, code: Code, start: Any, size: int) -> None:
        self._code, self._start, self._size = code, start, size

    def __getitem__(self, index: Operand) -> Number:
        item = self._code.builder.load(self._address(index), typ=ir.IntType(8 * self._size))
        return Number(self._code, item).resized(signed=True)

    def __setitem__(self, index: Operand, value: Operand) -> None:
        self._code.builder.store(self._code.number(0, 8 * self._size).like(value), self._address(index))

    def _address(self, index: Operand) -> Any:
        return self._code.offset(self._start, index * self._size)


class Variable:
    def __init__(self, code: Code, initial: Operand) -> None:
        self._code = code
        with code.builder.goto_entry_block():
            self._address = code.builder.alloca(WORD)
        self.set(initial)

    def get(self) -> Number:
        return Number(self._code, self._code.builder.load(self._address))

    def set(self, value: Operand) -> None:
        self._code.builder.store(self._code.number(0).like(value), self._address)

    def next(self) -> Number:
        """Counts up, and gives the number before."""
        self.set((before := self.get()) + 1)
        return before


@contextmanager
def each_below(code: Code, count: Number) -> Iterator[Number]:
    counter = Variable(code, 0)
    with code.repeat(lambda: counter.get() < count):
        yield counter.next()


def array_loop(emit: Callable[..., Number]) -> Callable[..., int]:
    """`emit` takes a `Code`, then `Items` for each contiguous array of a call and a `Number` for each integer."""

    @cache
    def compiled(sizes: tuple[int, ...]) -> Native:
        code = Code()
        function = ir.Function(code.module, ir.FunctionType(WORD, [POINTER, POINTER, WORD, WORD, WORD]), "loop")
        builder = code.builder = ir.IRBuilder(function.append_basic_block())
        table = Items(code, function.args[0], 8)
        arguments = [
            Items(code, builder.inttoptr(table[at].raw, POINTER), size) if size else table[at]
            for at, size in enumerate(sizes)
        ]
        builder.ret(emit(code, *arguments).raw)
        return Native(str(code.module), ["loop"], optimize_after=0)

    def call(*arguments: NDArray[Any] | int) -> int:
        arrays = [each if isinstance(each, np.ndarray) else None for each in arguments]
        assert all(each is None or each.flags.c_contiguous for each in arrays)
        table = np.array([each.ctypes.data if isinstance(each, np.ndarray) else each for each in arguments], np.int64)
        native = compiled(tuple(0 if each is None else each.itemsize for each in arrays))
        return native.call("loop", table.ctypes.data, 0, 0, 0, 0)

    return call
