"""Binds a kernel's pointers to buffers, and finds the loops that ask too much of a memory's ports."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from stallscope.design.body import OpenLoop
from stallscope.design.editing import edited_body
from stallscope.design.errors import Source
from stallscope.design.expressions import Expressions
from stallscope.design.network import Kernel
from stallscope.design.resources import Array, ArrayForm, Buffer, Memory
from stallscope.design.statements import (
    Contention,
    Effect,
    Fence,
    Load,
    Loop,
    LoopKind,
    Read,
    Statement,
    Store,
    Write,
    walk,
)
from stallscope.design.types import U8, Int, Vector, byte_size
from stallscope.design.values import Op
from stallscope.frontend.c.memory.linear import Sums
from stallscope.frontend.c.memory.ports import concurrent
from stallscope.frontend.c.memory.rewriting import Rewriter, Statements

from .scopes import Said

_MOST_IN_REGISTERS = 4
"""Vitis partitions so small an array unasked."""


class Partition(NamedTuple):
    shape: tuple[int, ...]
    """In elements. The first may be 0, where it is not known."""
    pragmas: Sequence[Said]
    bindings: Sequence[Said] = ()
    """The other pragmas that name it."""

    def ports(self, usual: int, *, writes: bool) -> float:
        """Of one bank, for a RAM that `bind_storage` or `interface` chooses."""
        kinds = (each.pragma.options.get(key, "").lower() for each in self.bindings for key in ("type", "storage_type"))
        kind = next((each[4:] for each in kinds if each.startswith(("ram_", "rom_"))), "")
        return {"1p": 1, "1wnr": 1 if writes else math.inf, "np": math.inf}.get(kind, usual)

    def bank(self, element: int) -> Hashable | None:
        """That of an element. None if every element has its own."""
        rest, banks, is_complete = element, [], True
        for dimension, size in reversed(list(enumerate(self.shape or (1,), 1))):
            rest, subscript = divmod(rest, size) if size else (0, rest)
            said = next(
                (
                    each
                    for each in self.pragmas
                    if each.numbers["dim"] in (0, dimension) or (each.numbers["dim"] < 0 and dimension == 1)
                ),
                None,
            )
            if not said or said.is_off:
                is_complete &= size == 1
            elif not (factor := said.number("factor", 0)) or said.pragma.says("complete", "type"):
                banks.append(subscript)
            else:
                is_complete &= factor == size
                banks.append(
                    subscript // max(math.ceil(size / factor), 1)
                    if said.pragma.says("block", "type")
                    else subscript % factor
                )
        return None if is_complete else tuple(banks)


def on_chip(buffer: Buffer) -> Array:
    """A single element is a register."""
    form = ArrayForm.REGISTERS if buffer.count == 1 else ArrayForm.RAM
    return Array(buffer.name, buffer.type, buffer.count, buffer.where, form=form, buffer=buffer.name)


class Binding(Rewriter):
    def __init__(self, values: Expressions, memories: Mapping[Memory, Memory]) -> None:
        super().__init__(values)
        self._memories = memories

    def effect(self, effect: Effect, original: Effect) -> None:
        if isinstance(effect, Load | Store) and (memory := self._memories.get(effect.memory)):
            effect = replace(effect, memory=memory)
            if isinstance(effect, Store) and effect.mask and isinstance(memory, Array):
                effect = self._whole(effect)
        self.written.append(effect)

    def loop(self, loop: Loop) -> None:
        independent = frozenset(self._memories.get(each, each) for each in loop.independent)
        distances = {self._memories.get(each, each): distance for each, distance in loop.safe_distances.items()}
        super().loop(replace(loop, independent=independent, safe_distances=distances))

    def _whole(self, store: Store) -> Store:
        """An array has no enables for bytes, so a store to a part of an element loads the rest."""
        values, type, mask = self.values, store.value.type, store.mask
        assert mask
        old, row = values.defined(type), Vector(U8, byte_size(type))
        self.written.append(
            Load(predicate=store.predicate, where=store.where, memory=store.memory, index=store.index, data=old)
        )
        sides = [values.bitcast(each, row) for each in (store.value, old)]
        lanes = []
        for lane in range(row.lanes):
            changes = values.convert(
                values.binary(Op.SHIFT_RIGHT, mask, values.constant(mask.type, lane)), Int(1, False)
            )
            lanes.append(values.select(changes, *(values.extract(each, lane) for each in sides)))
        return replace(store, value=values.bitcast(values.pack(row, lanes), type), mask=None)


def with_handovers(kernels: Sequence[Kernel]) -> list[Kernel]:
    """Where one process stores to an `m_axi` port and another loads from it, a stream tells of the data. Vitis keeps no
    word back for later, but our coalescers do unless a fence stops them."""
    uses = [
        [
            {
                each.memory
                for each in walk(kernel.units[0])
                if isinstance(each, Load | Store) and isinstance(each, kind) and isinstance(each.memory, Buffer)
            }
            for kind in (Load, Store)
        ]
        for kernel in kernels
    ]
    loaders, storers = (Counter(buffer for used in uses for buffer in used[side]) for side in range(2))

    def fenced(body: Statements, *, loads: bool, stores: bool) -> Statements:
        new: list[Statement] = []
        for each in body:
            if isinstance(each, Loop):
                new.append(replace(each, body=fenced(each.body, loads=loads, stores=stores)))
                continue
            fence = Fence(predicate=each.predicate, where=each.where)
            new += (
                [fence] * (stores and isinstance(each, Write)) + [each] + [fence] * (loads and isinstance(each, Read))
            )
        return tuple(new)

    handed = []
    for kernel, (loaded, stored) in zip(kernels, uses, strict=True):
        loads = any(storers[buffer] > (buffer in stored) for buffer in loaded)
        stores = any(loaders[buffer] > (buffer in loaded) for buffer in stored)
        handed.append(
            replace(kernel, units=(fenced(kernel.units[0], loads=loads, stores=stores),)) if loads or stores else kernel
        )
    return handed


def with_write_response(values: Expressions, body: Statements, cycles: int) -> Statements:
    """A process that stores to an `m_axi` port ends only once its last burst is answered."""
    stores = [each for each in walk(body) if isinstance(each, Store) and isinstance(each.memory, Buffer)]
    if not (stores and cycles) or any(isinstance(each, Loop) and each.kind is LoopKind.RESTART for each in body):
        return body
    waiting = OpenLoop(values, values.true, stores[-1].where).closed((), values.false)
    return (*body, replace(waiting, least_latency=cycles))


def with_contention(body: Statements, ports: int, partitions: Mapping[Array | Source, Partition]) -> Statements:
    """`partitions` has those of on-chip buffers, and of other arrays by the line that declares them.

    An array of the kernel's own is already cut wherever its indices allow, as Vitis cuts it unasked.
    """
    sums = Sums()
    indexed = {each.memory for each in walk(body) if isinstance(each, Load | Store) and not each.index.is_constant}

    def port_of(access: Load | Store) -> tuple[Hashable, float] | None:
        """What it shares with other accesses, and how many that serves in a cycle."""
        memory = access.memory
        if isinstance(memory, Buffer):
            return (memory.bank, isinstance(access, Store)), 1
        assert isinstance(memory, Array)
        bank: Hashable | None
        if not memory.buffer:
            own = partitions.get(memory.where, Partition((), ()))
            is_free = memory.data is not None or memory not in indexed or own.pragmas
            bank = None if is_free or memory.count <= _MOST_IN_REGISTERS else ()
        else:
            own = partitions[memory]
            bank = own.bank(sums.of(access.index).constant)
        return None if bank is None else ((memory, bank), own.ports(ports, writes=isinstance(access, Store)))

    def marked(loop: Statement) -> Statement:
        if not isinstance(loop, Loop) or any(isinstance(each, Loop) for each in loop.body):
            return loop
        stored = {each.memory for each in loop.body if isinstance(each, Store)}
        asking: dict[tuple[Hashable, float], dict[object, Load | Store]] = {}
        for access in concurrent([each for each in loop.body if isinstance(each, Load | Store)]):
            # Vitis moves such a load out of the loop.
            is_invariant = access.index.is_constant and access.memory not in stored
            if not is_invariant and (port := port_of(access)):
                # Accesses to one element become one, and so do those to neighbours through an m_axi port.
                index = sums.of(access.index)
                offset = None if isinstance(access.memory, Buffer) else index.constant
                asking.setdefault(port, {})[access.memory, type(access), frozenset(index.terms.items()), offset] = (
                    access
                )
        demands = [(math.ceil(len(own) / served), next(iter(own.values()))) for (_, served), own in asking.items()]
        cycles, busiest = max(demands, key=lambda each: each[0]) if demands else (1, None)
        if not busiest or cycles <= 1:
            return loop
        return replace(loop, contention=Contention(cycles, busiest.memory.name, busiest.where))

    return edited_body(body, marked)
