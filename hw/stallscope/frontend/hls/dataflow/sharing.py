"""Moves the arrays that several processes use into on-chip buffers, or turns them into streams."""

import math
from collections import defaultdict
from dataclasses import replace

from stallscope.design.errors import StallscopeError
from stallscope.design.resources import Channel, Pointer
from stallscope.design.statements import Effect, Loop, Read, Statement, Write, walk
from stallscope.design.types import Type, byte_size
from stallscope.frontend.c.lowering.context import UnitContext
from stallscope.frontend.c.memory.bits import part, raw
from stallscope.frontend.c.memory.rewriting import Statements
from stallscope.frontend.c.memory.storage import Address, Declare, Fetch, Promise, Put, Space, Storage

from ..environment import HlsEnvironment
from .handover import Handovers, is_own_static
from .ownership import Owners, Process

_WIDEST_ELEMENT = 512


class Sharing:
    def __init__(
        self, unit: UnitContext, environment: HlsEnvironment, body: Statements, owners: Owners, handovers: Handovers
    ) -> None:
        self._values, self._owners, self._turns = unit.values, owners, handovers.turns
        self._users: dict[Storage, dict[Process, list[Fetch | Put]]] = defaultdict(lambda: defaultdict(list))
        for each in walk(body):
            if isinstance(each, Fetch | Put):
                self._users[each.address.storage][owners[each]].append(each)
        self.buffers: dict[Storage, Storage] = {}
        """What takes the place of each shared variable. Its size is that of all its copies."""
        self._fifos: dict[Storage, Channel] = {}
        for storage, users in self._users.items():
            if len(users) < 2 or storage.space in (Space.GLOBAL, Space.CONSTANT) or is_own_static(unit, storage, users):
                continue
            accesses = [each for own in users.values() for each in own]
            if storage in handovers.fifos:
                word = _word_of(storage, accesses)
                channel = Channel(storage.name, word, 0, storage.where)
                self._fifos[storage] = environment.streams.add(channel, word, "", handovers.fifos[storage]).channel
                continue
            element = _element_of(storage, accesses)
            pointer = Pointer(storage.name, element, is_on_chip=True)
            size = storage.size * handovers.copies.get(storage, 1)
            self.buffers[storage] = replace(storage, space=Space.GLOBAL, element=element, size=size, pointer=pointer)

    def moved(self, body: Statements) -> Statements:
        """It keeps `owners` up to date."""
        return tuple(new for each in body for new in self._moved(each))

    def _moved(self, old: Statement) -> list[Statement]:
        owner = self._owners.get(old)
        new: list[Statement] = [old]
        if isinstance(old, Loop):
            new = [replace(old, body=self.moved(old.body))]
        elif isinstance(old, Declare):
            users = self._users.get(old.address.storage, {})
            new, owner = new * (len(users) == 1), next(iter(users), None)
        elif isinstance(old, Promise) and old.storage in self.buffers:
            new = [replace(old, storage=self.buffers[old.storage])]
        elif isinstance(old, Fetch | Put):
            new = [self._access(old)]
        self._owners |= dict.fromkeys(new, owner) if owner else {}
        return new

    def _access(self, access: Fetch | Put) -> Effect:
        address, predicate, where = access.address, access.predicate, access.where
        if channel := self._fifos.get(address.storage):
            if isinstance(access, Fetch):
                return Read(predicate=predicate, where=where, channel=channel, data=access.data)
            return Write(
                predicate=predicate,
                where=where,
                channel=channel,
                value=part(self._values, access.value, 0, channel.type),
            )
        if not (buffer := self.buffers.get(address.storage)):
            return access
        turn = [(self._turns[access], address.storage.size)] if access in self._turns else []
        return replace(access, address=Address(buffer, address.offset, (*address.terms, *turn)))


def _word_of(storage: Storage, accesses: list[Fetch | Put]) -> Type:
    """Of an array that is a stream."""
    types = {each.data.type for each in accesses if isinstance(each, Fetch)}
    if len(types) != 1 or {each.size for each in accesses} != {byte_size(storage.element)}:
        raise StallscopeError(
            f"'{storage.name}' is a stream, but is not read and written an element at a time: copy each element to a "
            "variable first, or declare an hls::stream",
            storage.where,
        )
    return types.pop()


def _element_of(storage: Storage, accesses: list[Fetch | Put]) -> Type:
    """The widest that no access takes apart."""
    cuts = [
        number
        for each in accesses
        for number in (each.size, each.address.offset, *(scale for _, scale in each.address.terms))
    ]
    size = math.gcd(storage.size, *cuts)
    return (
        storage.element
        if size == byte_size(storage.element) and size.bit_count() == 1
        else raw(math.gcd(size, _WIDEST_ELEMENT))
    )
