"""Lowers a step's accesses to memory: checks each index, and finds its RAM, its registers or its site."""

from dataclasses import replace
from typing import Any

from stallscope.design.resources import Array, Buffer, Memory, Pointer
from stallscope.design.statements import Check, Load, Store, outputs_of
from stallscope.design.types import I64, U32, U64, Int
from stallscope.design.values import Op, Value
from stallscope.schedule.actions import GlobalLoad, GlobalStore
from stallscope.schedule.analysis.nest import Segment
from stallscope.schedule.layout import BANK_NUMBER, address_type, stride_of
from stallscope.schedule.plan import MemoryPlan, PointerPart

from .merging import Merged, find_merged
from .registers import Registers
from .step import Placed, Step
from .wide import Wide


class AccessLowering:
    def __init__(self, step: Step, memory: MemoryPlan, in_registers: set[Array]) -> None:
        self._step, self._memory, self._in_registers = step, memory, in_registers
        self._flat, self._make, self._registers = step.flat, step.flat.make, Registers(step)
        self._address = address_type(memory)
        self._merged: dict[object, Merged] = {}
        self._elements: dict[Merged, dict[int, Value]] = {}

    def open(self, segment: Segment) -> None:
        """Call this before adding the segment's accesses."""
        # Lanes before a buffer's start have an index that is right only in its low 32 bits.
        unaligned = self._address == U32
        self._merged = find_merged(segment, self._step.aliasing, self._flat.nest.indices, unaligned=unaligned)

    def add(self, placed: Placed, action: Load | Store) -> tuple[Value, ...]:
        """Returns what a load gives."""
        make, memory, statement = self._make, action.memory, placed.access.statement
        inside = self._is_inside(statement)
        if not inside.equals(1):
            self._step.placed.append(replace(placed, action=self._check(action, inside)))
        predicate = make.all_of(action.predicate, inside)
        if isinstance(memory, Array):
            index = make.convert(action.index, Int(max(1, (memory.count - 1).bit_length()), signed=False))
            return self._on_chip(placed, replace(action, predicate=predicate, index=index), memory)
        if merged := self._merged.get(statement):
            return self._as_one_of(merged, placed, memory)
        site = self._site(action, memory, predicate, action.index)
        site["bits"] = memory.type.bits
        if isinstance(action, Load):
            placed.action = GlobalLoad(**site, data=action.data, afresh=self._flat.restarts())
        else:
            placed.action = GlobalStore(**site, value=action.value, mask=make.true)
        self._step.placed.append(placed)
        return outputs_of(placed.action)

    def _on_chip(self, placed: Placed, action: Load | Store, array: Array) -> tuple[Value, ...]:
        placed.action = action
        if array not in self._in_registers:
            self._step.placed.append(placed)
            return outputs_of(action)
        if isinstance(action, Load):
            return (self._registers.load(array, action.index),)
        self._registers.store(array, placed, action)
        return ()

    def _as_one_of(self, merged: Merged, placed: Placed, memory: Buffer | Pointer) -> tuple[Value, ...]:
        statement = placed.access.statement
        if isinstance(statement, Store):
            if statement is next(reversed(merged.members)):
                self._add_merged(merged, placed, memory)
            return ()
        if merged not in self._elements:
            self._add_merged(merged, placed, memory)
        return (self._elements[merged][merged.members[statement]],)

    def _add_merged(self, merged: Merged, placed: Placed, memory: Buffer | Pointer) -> None:
        flat, make, lowest = self._flat, self._make, merged.lowest
        acts = {
            each: make.all_of(flat.predicate(each, placed.segment), self._is_inside(each)) for each in merged.members
        }
        wide = Wide(make, merged, stride_of(memory.type), make.convert(flat.value(lowest.index), self._address))
        make.where = lowest.where
        predicate = make.any_of(*dict.fromkeys(acts.values()))
        payload = len(set(merged.members.values())) * memory.type.bits
        shares = [payload] if merged.is_aligned else [payload - payload // 2, payload // 2]

        def site(index: Value, bits: int) -> dict[str, Any]:
            return self._site(lowest, memory, predicate, index) | {"lanes": merged.lanes, "bits": bits}

        sites: list[GlobalLoad] | list[GlobalStore]
        if isinstance(lowest, Load):
            indices = wide.loaded_indices(make.convert(self._count(memory), self._address))
            sites = [
                GlobalLoad(**site(index, bits), data=make.defined(wide.type), afresh=flat.restarts())
                for index, bits in zip(indices, shares, strict=True)
            ]
            self._elements[merged] = wide.elements([each.data for each in sites], memory.type)
        else:
            stores = [(lane, each) for each, lane in merged.members.items() if isinstance(each, Store)]
            stored = wide.stored([(lane, acts[each], flat.value(each.value)) for lane, each in stores])
            sites = [
                GlobalStore(**site(lanes.index, bits), value=lanes.value, mask=lanes.mask)
                for lanes, bits in zip(stored, shares, strict=True)
            ]
        self._step.placed += [Placed(each, lowest, placed.segment, merged.width) for each in sites]

    def _site(self, access: Load | Store, memory: Buffer | Pointer, predicate: Value, index: Value) -> dict[str, Any]:
        """The fields that a `GlobalLoad` and a `GlobalStore` share."""
        make = self._make
        if isinstance(memory, Pointer):
            bank = make.argument(BANK_NUMBER, (memory.name, PointerPart.BANK))
            first = make.argument(self._address, (memory.name, PointerPart.FIRST))
        else:
            place = self._memory.placements[memory]
            bank = make.constant(BANK_NUMBER, memory.bank)
            first = make.constant(self._address, place.address // place.stride)
        index = make.binary(Op.ADD, first, make.convert(index, self._address))
        place_in_bank = {"memory": memory, "bank": bank, "index": index, "stride": stride_of(memory.type)}
        return {"predicate": predicate, "where": access.where, **place_in_bank}

    def _count(self, memory: Memory) -> Value:
        if isinstance(memory, Pointer):
            return self._make.argument(self._address, (memory.name, PointerPart.COUNT))
        return self._make.constant(U64, memory.count)

    def _is_inside(self, access: Load | Store) -> Value:
        make, memory, facts = self._make, access.memory, self._flat.nest.indices.integers[access.index]
        if not isinstance(memory, Pointer) and facts.least >= 0 and facts.most < memory.count:
            return make.true
        # Read as unsigned, with a bit to spare, a negative index lies beyond every count.
        index, count = self._flat.value(access.index), self._count(memory)
        count_bits = count.detail.bit_length() if count.is_constant else count.type.bits
        wide = Int(max(index.type.bits, count_bits + 1), signed=False)
        return make.binary(Op.LESS, make.convert(index, wide), make.convert(count, wide))

    def _check(self, action: Load | Store, inside: Value) -> Check:
        make, memory, index = self._make, action.memory, action.index
        if isinstance(memory, Pointer):
            message = f"the buffer given for '{memory.name}': pass a larger buffer, or keep the index within this one"
        else:
            message = f"'{memory.name}': keep it from 0 to {memory.count - 1}, or make '{memory.name}' larger"
        return Check(
            predicate=make.all_of(action.predicate, make.invert(inside)),
            where=action.where,
            message=f"index {{value}} is out of bounds for {message}",
            value=make.convert(index, I64) if index.type.bits > 64 else index,
        )
