"""Finds the innermost loops in which a trip asks more of an on-chip memory than its ports give in a cycle.

A memory is cut into *banks* by some bits of the address. A bank has two ports, or four if it is pumped at twice the
clock. It is copied into *replicates* to serve more loads, but a store takes a port of every replicate.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

from stallscope.design.compiler import Compiler
from stallscope.design.conditions import cases_of
from stallscope.design.editing import edited_body
from stallscope.design.resources import ArrayForm
from stallscope.design.statements import Contention, Loop, Statement, walk
from stallscope.design.substitution import E
from stallscope.design.sums import Sum
from stallscope.design.values import Value

from .attributes import form_of
from .linear import Sums
from .rewriting import Indexed, Statements
from .storage import Fetch, Put, Space, Storage

_WIDEST_BANK = 1 << 12
"""In bytes, where the compiler chooses the width."""


@dataclass(frozen=True)
class _Access:
    is_store: bool
    place: Sum
    size: int
    part: Hashable
    """Accesses to different parts never meet, so the compiler can give each part a memory of its own."""


_Demand = dict[bool, Counter[Hashable]]
"""For loads and for stores: how many a trip makes of each bank."""


def find_contention(body: Statements, compiler: Compiler) -> Statements:
    indexed, sums = Indexed(walk(body)), Sums()

    def marked(loop: Statement) -> Statement:
        if not isinstance(loop, Loop) or any(isinstance(each, Loop) for each in loop.body):
            return loop
        by_storage: dict[Storage, list[Fetch | Put]] = {}
        for each in loop.body:
            if isinstance(each, Fetch | Put) and _is_ram(each, indexed, compiler):
                by_storage.setdefault(each.address.storage, []).append(each)
        worst = None
        for storage, touches in by_storage.items():
            accesses = [
                _Access(isinstance(each, Put), sums.of_address(each.address), each.size, indexed.around(each))
                for each in concurrent(touches)
            ]
            cycles = min(_cycles(demand, storage, compiler) for demand in _demands(accesses, storage))
            if cycles > (worst.cycles if worst else 1):
                worst = Contention(cycles, storage.name, touches[0].where)
        return replace(loop, contention=worst) if worst else loop

    return edited_body(body, marked)


def _number(storage: Storage, attribute: str) -> int | None:
    return next((int(given[0]) for name, given in storage.attributes if name == attribute), None)


def _is_ram(access: Fetch | Put, indexed: Indexed, compiler: Compiler) -> bool:
    if access.address.storage.space is Space.GLOBAL:
        return False
    form = form_of(access.address.storage, compiler)
    return form is ArrayForm.RAM or (form is ArrayForm.ANY and indexed.around(access) is not None)


def concurrent(touches: list[E]) -> Iterator[E]:
    """Those of a busy trip: all, but for the lighter of branches that exclude each other."""
    by_predicate: dict[Value, list[E]] = {}
    for each in touches:
        by_predicate.setdefault(each.predicate, []).append(each)
    taken: dict[Value, int] = {}
    for predicate, group in sorted(by_predicate.items(), key=lambda each: -len(each[1])):
        cases = cases_of(predicate)
        if all(taken.get(value, number) == number for value, number in cases.items()):
            taken |= cases
            yield from group


def _demands(accesses: list[_Access], storage: Storage) -> Iterator[_Demand]:
    """One for each way of banking that the attributes leave to the compiler."""
    bits, count = [int(bit) for bit in dict(storage.attributes).get("bank_bits", ())], _number(storage, "numbanks")
    if not bits and count is None:
        yield _with_free_banks(accesses)
        return
    mask = sum({1 << bit for bit in bits}) or (count or 1) - 1
    stated, widest = _number(storage, "bankwidth"), min(storage.size, _WIDEST_BANK)
    for width in [stated] if stated else (1 << places for places in range(widest.bit_length())):
        yield _with_banks(accesses, width, mask)


def _with_free_banks(accesses: list[_Access]) -> _Demand:
    """The compiler finds banks that part any accesses whose addresses differ by constants."""
    width = math.gcd(*(scale for each in accesses for scale in each.place.terms.values()))
    asks = {
        (each.is_store, (each.part, each.place.constant % width if width else each.place.constant), _terms(each))
        for each in accesses
    }
    return _counted([(kind, bank) for kind, bank, _ in asks])


def _with_banks(accesses: list[_Access], width: int, mask: int) -> _Demand:
    """`mask` has the bits of a word's address that choose its bank. Accesses to one word share a port.

    Where a run-time index moves a group of accesses from bank to bank, each is counted in the bank of index 0.
    """
    words = {
        (each.is_store, _terms(each), word)
        for each in accesses
        for word in range(each.place.constant // width, -(-(each.place.constant + each.size) // width))
    }
    if any(scale % width for each in accesses for scale in each.place.terms.values()):
        # An index that moves within a word may put neighbours in one word or in two, so none can share a port.
        return _counted([(kind, start // width & mask) for kind, _, start in set(map(_start, accesses))])
    return _counted([(kind, word & mask) for kind, _, word in words])


def _start(access: _Access) -> tuple[bool, Hashable, int]:
    return access.is_store, _terms(access), access.place.constant


def _counted(asks: list[tuple[bool, Hashable]]) -> _Demand:
    return {kind: Counter(bank for is_store, bank in asks if is_store == kind) for kind in (False, True)}


def _terms(access: _Access) -> Hashable:
    return frozenset(access.place.terms.items())


def _cycles(demand: _Demand, storage: Storage, compiler: Compiler) -> int:
    """What a trip's accesses take at the busiest bank."""
    given = dict(storage.attributes)
    ports = 4 if "doublepump" in given else 2 if "singlepump" in given else compiler.ram_ports
    replicates = _number(storage, "max_replicates")

    def at_bank(loads: int, stores: int) -> int:
        most_writing = ports // 2 if "simple_dual_port" in given else ports - (loads > 0)
        options = []
        for writing in range(min(stores, 1), most_writing + 1):
            reading = ports // 2 if "simple_dual_port" in given else ports - writing
            reading = _number(storage, "numreadports") or reading * (replicates or loads)
            writing = _number(storage, "numwriteports") or writing
            options.append(max(-(-stores // max(writing, 1)), -(-loads // max(reading, 1))))
        return min(options)

    return max(at_bank(demand[False][bank], demand[True][bank]) for bank in demand[False] | demand[True])
