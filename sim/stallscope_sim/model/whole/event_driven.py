"""The evaluation of a large design, in which a cluster that has nothing to do costs nothing.

A cluster is *awake* if it moved in the cycle before, has a timer running or waits for a bank. Any other would only
repeat offers that have already failed, so it sleeps. An exchange between clusters is *busy* while it can change with no
offer, as a link with words in flight can. A cycle goes like this:

1. The boundary units of the awake clusters make their offers.
2. A sleeping cluster is *called* if one of those offers is to a channel of its own, or if it meets a busy exchange.
   Its boundary units make their offers too. Those are the same as before, so they call no further cluster.
3. The exchanges between clusters that are busy or have had an offer are *deciding*: they decide which offers complete.
4. The awake and the called clusters are *running*: each does the rest of its cycle, and notes whether it stays awake.

Clusters of one kind have one piece of code for each of these, and so have exchanges of one kind.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from ..emit.code import Code
from ..emit.numbers import Number
from ..emit.places import Cell, Constant, Frame, Region
from ..emit.state import State
from ..parts.pause import Pause
from .clusters import Cluster, neighbourhoods
from .flags import Flags, Numbering
from .topology import Exchange, Member, Topology


@dataclass(frozen=True, eq=False)
class _ContactNumbers:
    asks: Cell | None
    exchange: Constant
    called: list[Constant]
    """The clusters that an offer there calls."""


@dataclass(frozen=True)
class _ClusterNumbers:
    own: Constant
    last_run: Cell
    """The last cycle in which the cluster was running."""
    outward: dict[_ContactNumbers, list[Frame]]


@dataclass(frozen=True)
class _ExchangeNumbers:
    own: Constant
    waiters: list[Constant]
    """The clusters that it calls while it is busy."""


class EventDrivenEvaluation:
    def __init__(self, code: Code, topology: Topology, common_wires: range, cluster_stations: int) -> None:
        self._code, self._topology = code, topology
        clusters = [Cluster(code, topology, each) for each in neighbourhoods(topology, cluster_stations)]
        self._cluster_of = {unit: cluster for cluster in clusters for unit in cluster.units}
        waiters: dict[Member[Exchange], dict[Cluster, None]] = {}
        for cluster in clusters:
            for contact in cluster.outward:
                waiting = waiters.setdefault(topology.exchanges[contact.exchange], {})
                if contact.waits:
                    waiting[cluster] = None
        cluster_numbers = Numbering({each: each.frames() for each in clusters}, Cluster.outline)
        exchange_numbers = Numbering({each: list(each.frames) for each in waiters}, lambda each: len(waiters[each]))

        self._clusters: dict[Cluster, _ClusterNumbers] = {}
        for cluster in clusters:
            outward = {}
            for contact in cluster.outward:
                exchange, asks = topology.exchanges[contact.exchange], contact.asks
                others = [each for each in waiters[exchange] if each is not cluster] if asks else []
                with code.frame((asks and asks.position, len(others))) as frame:
                    called = [code.constant(cluster_numbers.of[each]) for each in others]
                    numbers = _ContactNumbers(asks, code.constant(exchange_numbers.of[exchange]), called)
                outward[numbers] = [frame, exchange.frames[0]]
                cluster_numbers.frames[cluster].append(frame)
            with code.frame(None) as frame:
                own = code.constant(cluster_numbers.of[cluster])
                self._clusters[cluster] = _ClusterNumbers(own, code.cell(-1), outward)
            cluster_numbers.frames[cluster].append(frame)
        self._exchanges: dict[Member[Exchange], _ExchangeNumbers] = {}
        for exchange, waiting in waiters.items():
            with code.frame(None) as frame:
                called = [code.constant(cluster_numbers.of[each]) for each in waiting]
                self._exchanges[exchange] = _ExchangeNumbers(code.constant(exchange_numbers.of[exchange]), called)
            exchange_numbers.frames[exchange].append(frame)

        self._awake = Flags(code, cluster_numbers, persistent=True)
        self._busy = Flags(code, exchange_numbers, persistent=True)
        first_wire = code.sizes[Region.WIRES]
        self._offering, self._called, self._running = (Flags(code, cluster_numbers, persistent=False) for _ in range(3))
        self._deciding = Flags(code, exchange_numbers, persistent=False)
        self._common_wires = [common_wires, range(first_wire, code.sizes[Region.WIRES])]
        """Those that belong to no part."""

    def step(self, pause: Pause) -> None:
        code = self._code
        pause.begin()
        offer = code.define("offer", partial(self._offering.each, self._in_own_function(self._offer)))
        words = list(zip(self._offering.words, self._running.words, self._called.words, self._awake.words, strict=True))
        for offering, _, _, awake in words:
            offering.set(awake.get())
        code.call(offer)
        self._busy.each(self._call_waiters, among=_acts_alone)
        for offering, running, called, awake in words:
            offering.set(called.get() & ~awake.get())
            running.set(called.get() | awake.get())
        code.call(offer)
        for word in (*self._awake.words, *self._busy.words):
            word.set(0)
        self._deciding.each(self._decide)
        self._running.each(self._in_own_function(partial(self._finish_step, pause)))

    def report_timers(self, pause: Pause) -> None:
        """The clusters have reported theirs already."""
        self._deciding.each(lambda exchange: exchange.part.report_timers(pause), among=_acts_alone)

    def skip(self, cycles: Number, spins: Number) -> None:
        """A cluster counts the stalls of these cycles when it next runs."""
        self._deciding.each(lambda exchange, cycles: exchange.part.skip(cycles), cycles, among=_acts_alone)
        self._running.each(lambda cluster, cycles, spins: cluster.skip(cycles, spins > 0), cycles, spins.resized())

    def finish(self) -> None:
        self._deciding.each(lambda exchange: self._code.clear_wires(exchange.frames[0]))
        for wires in self._common_wires:
            self._code.clear_wires(wires)

    def last_run(self, state: State, unit: int, cycle: int) -> int:
        return state[self._clusters[self._cluster_of[unit]].last_run]

    def wake(self, state: State, exchange: int) -> None:
        if (member := self._topology.exchanges[exchange]) in self._exchanges:
            self._busy.raise_in(state, member)
        for unit in self._topology.units_at[exchange]:
            self._awake.raise_in(state, self._cluster_of[unit])

    @contextmanager
    def only(self, state: State, island: int) -> Iterator[None]:
        clusters = (each for each in self._clusters if each.island != island)
        exchanges = (each for each in self._exchanges if each.island != island)
        with self._awake.lowered(state, clusters), self._busy.lowered(state, exchanges):
            yield

    def _in_own_function(self, emit: Callable[[Cluster], None]) -> Callable[[Cluster], None]:
        """Gives each cluster's code a function of its own, as LLVM's time grows faster than a function's size."""
        code = self._code
        return lambda each: emit(each) if code.is_shared else code.call(code.define("cluster", partial(emit, each)))

    def _offer(self, cluster: Cluster) -> None:
        code, numbers = self._code, self._clusters[cluster]
        slept = code.now - 1 - numbers.last_run.get()
        with code.when(slept > 0, likely=False):
            cluster.count_stalls(numbers.last_run.get(), slept)
        numbers.last_run.set(code.now)
        for unit in cluster.boundary:
            self._topology.units[unit].part.offer()
        code.for_each(numbers.outward, self._tell_of_offer)

    def _tell_of_offer(self, contact: _ContactNumbers) -> None:
        asks = contact.asks.get() if contact.asks else self._code.truth(True)
        self._deciding.raise_if(contact.exchange, asks)
        for cluster in contact.called:
            self._called.raise_if(cluster, asks)

    def _call_waiters(self, exchange: Member[Exchange]) -> None:
        numbers = self._exchanges[exchange]
        self._deciding.raise_if(numbers.own, self._code.truth(True))
        for cluster in numbers.waiters:
            self._called.raise_if(cluster, self._code.truth(True))

    def _decide(self, exchange: Member[Exchange]) -> None:
        """An exchange stays busy for one more cycle, in which its units see what has come of it."""
        part = exchange.part
        was_busy = part.is_busy() if part.acts_alone else None
        part.exchange()
        if was_busy is not None:
            self._busy.raise_if(self._exchanges[exchange].own, was_busy | part.is_busy())

    def _finish_step(self, pause: Pause, cluster: Cluster) -> None:
        """`moved` is among the private wires, so that it tells of this cluster alone."""
        code, number = self._code, self._clusters[cluster].own
        private, shared = cluster.wires()
        with code.private_wires([range(code.moved.offset, code.moved.offset + 1), *(each.wires for each in private)]):
            # A dispatcher outside has set only the whole design's `moved` when it started one of these.
            for unit in cluster.boundary:
                code.moved.raise_if(self._topology.units[unit].part.starts.get())
            cluster.step()
            moved = code.moved.get()
            with code.when(~moved):
                pause.is_waiting.set(0)
                cluster.report_timers(pause)
                self._awake.raise_if(number, pause.is_waiting.get() | cluster.is_busy())
        self._awake.raise_if(number, moved)
        code.moved.raise_if(moved)
        code.for_each({frame: [frame] for frame in shared}, code.clear_wires)


def _acts_alone(exchange: Member[Exchange]) -> bool:
    return exchange.part.acts_alone
