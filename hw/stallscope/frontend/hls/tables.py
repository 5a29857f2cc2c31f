"""Turns an array that a loop fills from constants alone into a ROM, as Vitis does while it compiles."""

from collections import Counter
from dataclasses import replace

from stallscope.design.expressions import Expressions
from stallscope.design.statements import Effect, Loop, walk
from stallscope.design.substitution import Substitution
from stallscope.design.types import F32
from stallscope.design.values import Op, Value, reachable
from stallscope.frontend.c.lowering.counters import constant_range
from stallscope.frontend.c.math.libm import Libm
from stallscope.frontend.c.math.terms import Term
from stallscope.frontend.c.memory.bits import from_bytes, to_bytes
from stallscope.frontend.c.memory.rewriting import Rewriter, Statements, needed_by
from stallscope.frontend.c.memory.storage import Declare, Fetch, Put, Space, Storage, Touch

_MOST_OPERATIONS = 2_000_000
"""A larger table is filled while the design runs."""


def with_tables(values: Expressions, body: Statements) -> Statements:
    tables = _Tables(values, body)
    return tables.block(body) if tables.loops else body


class _Tables(Rewriter):
    def __init__(self, values: Expressions, body: Statements) -> None:
        super().__init__(values)
        statements = list(walk(body))
        self._stores = Counter(each.address.storage for each in statements if isinstance(each, Put))
        self._needed = set(reachable(needed_by(body)))
        self._roms: dict[Storage, Storage] = {}
        self.loops: set[Loop] = set()
        at_first, touched = Substitution(values), set[Storage]()
        for each in statements:
            if isinstance(each, Loop) and self._is_table(each, touched, at_first(each.enter)):
                self.loops.add(each)
            elif isinstance(each, Fetch) and not each.address.terms and each.address.storage not in touched:
                initial = (each.address.storage.initial or b"")[each.address.offset :][: each.size]
                at_first[each.data] = from_bytes(values, initial, each.data.type) if initial else each.data
            if isinstance(each, Fetch | Put):
                touched.add(each.address.storage)

    def _is_table(self, loop: Loop, touched: set[Storage], enters_at_first: Value) -> bool:
        """A static table must be filled before anything looks at it, as behind a flag `initialized`."""
        stores = [each for each in loop.body if isinstance(each, Put)]
        counts = Counter(each.address.storage for each in stores)
        if not stores or not all(isinstance(each, Put | Declare) for each in loop.body):
            return False
        for storage, count in counts.items():
            is_private = storage.space is Space.PRIVATE
            if (
                storage in touched
                or count < self._stores[storage]
                or not (is_private or (storage.initial and enters_at_first.equals(1)))
            ):
                return False
        if any(carry.result in self._needed for carry in loop.carries) or not (contents := self._filled(loop, stores)):
            return False
        self._roms |= {
            each: replace(each, space=Space.CONSTANT, data=bytes(data), initial=None) for each, data in contents.items()
        }
        return True

    def _filled(self, loop: Loop, stores: list[Put]) -> dict[Storage, bytearray] | None:
        trips = len(constant_range(loop) or ())
        order = reachable([*needed_by(stores), *(carry.next for carry in loop.carries)])
        carried = {carry.current: carry.initial for carry in loop.carries}
        is_closed = all(value in carried or value.op not in (Op.DEFINED, Op.ARGUMENT) for value in order)
        if not (
            is_closed
            and 0 < trips * len(order) <= _MOST_OPERATIONS
            and all(each.is_constant for each in carried.values())
        ):
            return None
        contents = {
            storage: bytearray(storage.initial or storage.size) for storage in (each.address.storage for each in stores)
        }
        scratch = Expressions()
        for _ in range(trips):
            known = dict(carried)
            for value in (each for each in order if each not in carried):
                known[value] = _evaluated(scratch, value, [known[each] for each in value.operands])
            for store in (each for each in stores if not known[each.predicate].equals(0)):
                terms = [(known[term], scale) for term, scale in store.address.terms]
                data, table = to_bytes(known[store.value]), contents[store.address.storage]
                if data is None or not all(each.is_constant for each in (known[store.predicate], *dict(terms))):
                    return None
                if (
                    not 0
                    <= (offset := store.address.offset + sum(term.detail * scale for term, scale in terms))
                    <= len(table) - len(data)
                ):
                    return None
                table[offset : offset + len(data)] = data
            carried = {carry.current: known[carry.next] for carry in loop.carries}
        return contents

    def loop(self, loop: Loop) -> None:
        if loop not in self.loops:
            super().loop(loop)

    def effect(self, effect: Effect, original: Effect) -> None:
        if not isinstance(effect, Touch) or not (rom := self._roms.get(effect.address.storage)):
            self.written.append(effect)
        elif isinstance(effect, Fetch):
            self.written.append(replace(effect, address=replace(effect.address, storage=rom)))


def _evaluated(values: Expressions, value: Value, operands: list[Value]) -> Value:
    if value.op is not Op.CALL:
        return values.rebuilt(value, operands)
    function = value.detail.symbol.removesuffix("f") if operands[0].type == F32 else value.detail.symbol
    return Libm(value.detail.name)(function, *(Term(values, each) for each in operands)).value
