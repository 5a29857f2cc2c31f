# amaranth: UnusedElaboratable=no
"""What every proof is made of: a real block, free inputs, claims about its ports, and invariants about its inside."""

import inspect
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from unittest import mock

from amaranth import Cat, Const, Elaboratable, EnableInserter, Fragment, Module, Signal, Value
from amaranth.hdl import Assert, Assume, Cover, ValueLike
from amaranth.lib import wiring
from amaranth.lib.wiring import In


class Inside:
    """Finds the registers and submodules of an elaborated block, which invariants need to speak of."""

    def __init__(self, fragment: Any) -> None:
        self._fragment = fragment

    @property
    def block(self) -> Any:
        return self._fragment.origins[0]

    @property
    def parts(self) -> list["Inside"]:
        return [Inside(fragment) for fragment, *_ in self._fragment.subfragments]

    def part(self, name: str) -> "Inside":
        return Inside(self._fragment.find_subfragment(name))

    def signal(self, name: str) -> Signal:
        """The signal of that name which the block itself drives."""
        driven = [signal for body in self._fragment.statements.values() for signal in body._lhs_signals()]
        found = [signal for signal in driven if signal.name == name]
        if len(found) != 1:
            raise LookupError(f"{type(self.block).__name__} drives {len(found)} signals named {name}; update the proof")
        return found[0]

    def source_of(self, wire: Signal) -> Any:
        """What the block assigns to a wire."""
        return next(each.rhs for each in self._fragment.statements["comb"] if getattr(each, "lhs", None) is wire)

    def row(self, m: Module, address: ValueLike) -> Signal:
        """A row of this block, which must be a memory. It adds a read port for the purpose."""
        at, word = Signal(range(self.block.depth)), Signal(self.block.shape)
        self._fragment.read_port(domain="comb", addr=at, data=word, en=Const(1), transparent_for=())
        m.d.comb += at.eq(address)
        return word


class Harness:
    """Collects a proof's block, inputs and assertions.

    With `only`, that claim alone is kept, so that a seeded bug cannot be caught by another claim or by an invariant.
    """

    def __init__(self, only: str | None = None) -> None:
        self.m = Module()
        self.inputs: dict[str, Signal] = {}
        self.claims: set[str] = set()
        self.covers: set[str] = set()
        self.pauses = False
        """Whether a free clock enable gates everything, as the top level's does."""
        self._only = only

    def add(self, block: Elaboratable) -> Inside:
        self.m.submodules.block = fragment = Fragment.get(block, None)
        return Inside(fragment)

    def free(self, *wires: ValueLike) -> None:
        """The solver chooses their values, and that of the reset, anew in every cycle."""
        for wire in map(Value.cast, wires):
            self.inputs[f"free{len(self.inputs)}"] = chosen = Signal(len(wire))
            self.m.d.comb += wire.eq(chosen)

    def claim(self, name: str, holds: ValueLike, *, when: ValueLike = 1) -> None:
        if self._only in (None, name):
            self.claims.add(name)
            with self.m.If(when):
                self.m.d.comb += Assert(holds, name)

    def invariant(self, name: str, holds: ValueLike, *, when: ValueLike = 1) -> None:
        """A fact about the block's registers that induction needs. It is proved too, never assumed."""
        if self._only is None:
            with self.m.If(when):
                self.m.d.comb += Assert(holds, f"invariant {name}")

    def assume(self, holds: ValueLike, *, when: ValueLike = 1) -> None:
        with self.m.If(when):
            self.m.d.comb += Assume(holds)

    def cover(self, name: str, *events: ValueLike) -> None:
        """The events happen in this order, each in a later cycle than the one before."""
        self.covers.add(name)
        reached = Value.cast(events[0])
        for event in events[1:]:
            earlier = Signal()
            self.m.d.sync += earlier.eq(earlier | reached)
            reached = earlier & event
        self.m.d.comb += Cover(reached, name)

    def past(self, value: ValueLike) -> Signal:
        """As it was a cycle ago, and zero after a reset."""
        before = Signal(len(Value.cast(value)))
        self.m.d.sync += before.eq(value)
        return before

    def history(self, event: ValueLike, cycles: int) -> Signal:
        """Bit n says that the event happened n + 1 cycles ago."""
        happened = Signal(cycles)
        self.m.d.sync += happened.eq(Cat(event, happened))
        return happened

    def component(self) -> wiring.Component:
        return _Closed(self)


class _Closed(wiring.Component):
    def __init__(self, harness: Harness) -> None:
        self._harness = harness
        super().__init__({"enable": In(1), **{name: In(len(wire)) for name, wire in harness.inputs.items()}})

    def elaborate(self, platform: Any) -> Module:
        m, harness = Module(), self._harness
        m.submodules.proof = EnableInserter(self.enable)(harness.m) if harness.pauses else harness.m
        m.d.comb += [wire.eq(getattr(self, name)) for name, wire in harness.inputs.items()]
        m.d.sync += Signal().eq(1)  # Even a block of wires alone is given a clock.
        return m


def ones(bits: Value) -> Value:
    return Value.cast(sum(bits[n] for n in range(len(bits))))


@dataclass(frozen=True)
class Bug:
    """An edit to one method of the real gateware, which must give a counterexample to the claim that it `breaks`."""

    name: str
    breaks: str
    owner: type
    method: str
    right: str
    wrong: str

    @contextmanager
    def seeded(self) -> Iterator[None]:
        source = textwrap.dedent(inspect.getsource(getattr(self.owner, self.method)))
        if self.right not in source:
            raise LookupError(f"{self.owner.__name__}.{self.method} no longer holds {self.right!r}; update the bug")
        names = dict(vars(sys.modules[self.owner.__module__]))
        exec(source.replace(self.right, self.wrong), names)
        with mock.patch.object(self.owner, self.method, names[self.method]):
            yield


@dataclass(frozen=True)
class Proof:
    """`build` adds one block to a harness, with its claims, invariants and covers."""

    name: str
    build: Callable[[Harness], None]
    induction: int
    """The depth of the induction: if all assertions hold for this many cycles, they must hold in the next."""
    reach: int
    """Within how many cycles of a reset every cover and every bug must show."""
    bugs: Sequence[Bug] = ()
