"""The coalescer of each access to global memory, in the generated code. It holds one line of its buffer."""

from abc import ABC, abstractmethod
from typing import Any

from llvmlite import ir

from stallscope.design.types import Type
from stallscope.schedule.actions import GlobalAccess
from stallscope.schedule.operators import STORE_LINGER, line_bytes

from ..emit.heap import Elements
from ..emit.numbers import BIT, WORD, Number
from ..emit.places import Cell, Region
from ..emit.values import Held, Values
from .datapath import Storage
from .pause import Pause

_NO_LINE = -1


class Coalescer(ABC):
    def __init__(self, storage: Storage, access: GlobalAccess) -> None:
        code = self._code = storage.code
        self._access, self.carries_values = access, access.memory in storage.wanted
        self.stride, self.line_bytes = access.stride, line_bytes(access.stride)
        self._elements = self.line_bytes // access.stride
        self._word, self._line = code.place(Region.HEAP, self.line_bytes), code.control_cell(_NO_LINE)
        word = Elements(self._word, 1, self.line_bytes, [])
        if self.carries_values:
            code.layout.windows.append(word)
        if access.memory in storage.wanted.steering:
            code.control.contents.append(lambda state, _: word.read(state))
        self._index, self._misses = code.wire(64), code.wire()

    def attempt(self, index: Number) -> None:
        self._index.set(index)
        self._misses.set(self._wanted_line().differs(self._line.get()))

    def _wanted_line(self) -> Number:
        return self._index.get() // self._elements

    def _element_address(self) -> Any:
        return self._word.address(self._index.get() % self._elements * self._access.stride)

    @abstractmethod
    def requests(self) -> Number:
        """Whether it wants its bank in this cycle."""

    @abstractmethod
    def serve(self, bank: Cell) -> None:
        """Its turn has come. `bank` holds the address of the bank's contents."""


class LoadCoalescer(Coalescer):
    def requests(self) -> Number:
        return self._misses.get()

    def serve(self, bank: Cell) -> None:
        self._line.set(self._wanted_line())
        self._misses.set(0)
        if self.carries_values:
            self._code.copy(
                self._word.address(), bank.pointed_at(self._wanted_line() * self.line_bytes), self.line_bytes
            )

    def ready(self) -> Number:
        return ~self._misses.get()

    def element(self, values: Values, type: Type) -> Held:
        return values.load(type, self._element_address())

    def forget(self) -> None:
        self._line.set(_NO_LINE)


class StoreCoalescer(Coalescer):
    def __init__(self, storage: Storage, access: GlobalAccess) -> None:
        super().__init__(storage, access)
        self._written, self._due = storage.code.control_cell(flags=True), storage.code.deadline()
        """A bit for each element of the line that the bank has yet to get, and the cycle in which they go anyway."""
        self.flush = storage.code.wire()

    def is_clean(self) -> Number:
        return self._written.get().equals(0)

    def requests(self) -> Number:
        return ~self.is_clean() & (self._misses.get() | self.flush.get() | (self._due.get() <= self._code.now))

    def serve(self, bank: Cell) -> None:
        code, stride, start = self._code, self._access.stride, self._line.get() * self.line_bytes
        if self.carries_values:
            whole = (1 << self._elements) - 1
            with code.when(self._written.get().equals(whole if self._elements < 64 else -1)):
                code.copy(bank.pointed_at(start), self._word.address(), self.line_bytes, irreversible=True)
                self._written.set(0)
            with code.repeat(lambda: ~self.is_clean()):
                written = self._written.get()
                offset = Number(code, code.intrinsic("llvm.cttz.i64", WORD, written.raw, BIT(1))) * stride
                code.copy(bank.pointed_at(start + offset), self._word.address(offset), stride, irreversible=True)
                self._written.set(written & written - 1)
        self._written.set(0)

    def ready(self) -> Number:
        return self.is_clean() | ~self._misses.get()

    def take(self, values: Values, type: Type, element: Held | None, mask: Number) -> None:
        """Accepts a store. `element` is None if its value is not computed, and `mask` has a bit for each lane."""
        self._line.set(self._wanted_line())
        self._written.raise_if(mask.resized() << self._index.get() % self._elements)
        self._due.set(self._code.now + STORE_LINGER)
        if element is None:
            return
        if self._access.lanes > 1:
            before, builder = values.load(type, self._element_address()), self._code.builder
            if isinstance(element, list):
                lanes = enumerate(zip(element, before, strict=True))
                element = [builder.select((mask >> lane).resized(1).raw, *pair) for lane, pair in lanes]
            else:
                chosen = builder.bitcast(mask.raw, ir.VectorType(BIT, self._access.lanes))
                element = builder.select(chosen, element, before)
        values.store(type, self._element_address(), element)

    def report_timers(self, pause: Pause) -> None:
        pause.add_timer(self._due.get(), ~self.is_clean())
