"""Gives each process a body of its own: its statements, inside copies of the loops around them."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from stallscope.design.resources import Channel
from stallscope.design.statements import Carry, Loop, Read, Statement, Write, outputs_of
from stallscope.design.substitution import with_carries
from stallscope.design.values import Op, Value, reachable
from stallscope.frontend.c.memory.rewriting import Statements, needs_of

from .ownership import Owners, Process, does_work


class Projection:
    def __init__(
        self, body: Statements, owners: Owners, true: Value, channel_for: Callable[[Statement, Value, Process], Channel]
    ) -> None:
        """`channel_for` makes the channel that takes a statement's result to a process."""
        self._body, self._owners, self._true, self._channel_for = body, owners, true, channel_for
        self._definers: dict[Value, tuple[Statement, Carry | None]] = {}
        self._members: dict[Loop, list[Process]] = {}
        """The processes that have work in each loop."""
        self._known: dict[Process, set[Value]] = defaultdict(set)
        self._carried: set[tuple[Process, Carry]] = set()
        self._sent: dict[Statement, list[tuple[Process, Process, Value, Channel]]] = defaultdict(list)
        self._pending: list[tuple[Process, Iterable[Value]]] = []
        self.processes = self._survey(body)
        while self._pending:
            self._need(*self._pending.pop())

    def _survey(self, body: Statements) -> list[Process]:
        found: dict[Process, None] = {}
        for each in body:
            owner = self._owners.get(each)
            if not isinstance(each, Loop):
                self._definers |= dict.fromkeys(outputs_of(each), (each, None))
                if owner and does_work(each):
                    found[owner] = None
                    self._pending.append((owner, needs_of(each)))
                continue
            self._definers |= {
                value: (each, carry) for carry in each.carries for value in (carry.current, carry.result)
            }
            members = self._members[each] = self._survey(each.body) or ([owner] if owner else [])
            counted = [each.counter.carry.current, *filter(None, [each.counter.stop])] if each.counter else []
            self._pending += [(member, [each.enter, each.again, *counted]) for member in members]
            found |= dict.fromkeys(members)
        return list(found)

    def _need(self, process: Process, roots: Iterable[Value]) -> None:
        known = self._known[process]
        known.update(found := reachable(roots, known.__contains__))
        for value in (each for each in found if each.op is Op.DEFINED and each in self._definers):
            definer, carry = self._definers[value]
            makers = self._members[definer] if isinstance(definer, Loop) else [self._owners[definer]]
            if process not in makers:
                self._sent[definer].append((makers[0], process, value, self._channel_for(definer, value, process)))
                self._pending.append((makers[0], [value]))
            elif carry:
                self._carried.add((process, carry))
                self._pending.append((process, [carry.initial, carry.next, carry.current]))

    def of(self, process: Process, body: Statements | None = None) -> Statements:
        own: list[Statement] = []
        for each in self._body if body is None else body:
            if isinstance(each, Loop) and process in self._members[each]:
                carries = (carry for carry in each.carries if (process, carry) in self._carried)
                own.append(with_carries(each, carries, body=self.of(process, each.body)))
            elif not isinstance(each, Loop) and self._owners.get(each) is process:
                own.append(each)
            for maker, user, value, channel in self._sent.get(each, ()):
                if maker is process:
                    own.append(Write(predicate=self._true, where=each.where, channel=channel, value=value))
                elif user is process:
                    own.append(Read(predicate=self._true, where=each.where, channel=channel, data=value))
        return tuple(own)
