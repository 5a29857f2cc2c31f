"""The roster of a large design, in which a cluster that has nothing to do costs nothing.

A cluster is *awake* if it moved in the cycle before, has a timer running or waits for a bank. Any other would only
repeat offers that have already failed, so it sleeps. An exchange between clusters is *busy* while it can change with no
offer, as a link with words in flight can. A cycle goes like this:

1. The boundary units of the awake clusters make their offers.
2. A sleeping cluster is *called* if one of those offers is to a channel of its own, or if it meets a busy exchange.
   Its boundary units make their offers too. Those are the same as before, so they call no further cluster.
3. The exchanges between clusters that are busy or have had an offer are *deciding*: they decide which offers complete.
4. The awake and the called clusters are *running*: each does the rest of its cycle, and notes whether it stays awake.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from ..emit.code import Code
from ..emit.numbers import Number
from ..emit.places import Region
from ..emit.state import State
from ..parts.pause import Pause
from .clusters import Cluster, neighbourhoods
from .flags import Flags
from .topology import Topology


class SleepingRoster:
    def __init__(self, code: Code, topology: Topology, common_wires: range, cluster_stations: int) -> None:
        self._code, self._topology = code, topology
        clusters = self._clusters = [
            Cluster(code, topology, each) for each in neighbourhoods(topology, cluster_stations)
        ]
        self._cluster_of = {unit: number for number, cluster in enumerate(clusters) for unit in cluster.units}
        between = sorted({contact.exchange for cluster in clusters for contact in cluster.outward})
        self._exchanges = [topology.exchanges[position] for position in between]
        self._number_of = {position: number for number, position in enumerate(between)}
        """An exchange's number among those between clusters, by its position in the topology."""
        self._waiters: dict[int, set[int]] = defaultdict(set)
        """The clusters that each such exchange calls."""
        for number, cluster in enumerate(clusters):
            for contact in cluster.outward:
                if contact.waits:
                    self._waiters[self._number_of[contact.exchange]].add(number)
        self._last_run = [code.cell(-1) for _ in clusters]
        """The last cycle in which each cluster was running."""
        self._awake, self._busy = (Flags(code, len(parts), persistent=True) for parts in (clusters, between))
        first_wire = code.sizes[Region.WIRES]
        self._offering, self._called, self._running = (Flags(code, len(clusters), persistent=False) for _ in range(3))
        self._deciding = Flags(code, len(between), persistent=False)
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
        self._busy.each(self._call_waiters, among=self._acts_alone)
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
        self._deciding.each(lambda number: self._exchanges[number].part.report_timers(pause), among=self._acts_alone)

    def skip(self, cycles: Number, coasts: Number) -> None:
        """A cluster counts the stalls of these cycles when it next runs."""
        self._deciding.each(lambda n, cycles: self._exchanges[n].part.skip(cycles), cycles, among=self._acts_alone)
        self._running.each(
            lambda n, cycles, coasts: self._clusters[n].skip(cycles, coasts > 0), cycles, coasts.resized()
        )

    def finish(self) -> None:
        self._deciding.each(lambda number: self._code.clear_wires(self._exchanges[number].wires))
        for wires in self._common_wires:
            self._code.clear_wires(wires)

    def last_run(self, state: State, unit: int, cycle: int) -> int:
        return state[self._last_run[self._cluster_of[unit]]]

    def wake(self, state: State, exchange: int) -> None:
        if exchange in self._number_of:
            self._busy.raise_in(state, self._number_of[exchange])
        else:
            self._awake.raise_in(state, self._cluster_of[self._topology.units_at[exchange][0]])

    @contextmanager
    def only(self, state: State, island: int) -> Iterator[None]:
        clusters = (number for number, each in enumerate(self._clusters) if each.island != island)
        exchanges = (number for number, each in enumerate(self._exchanges) if each.island != island)
        with self._awake.lowered(state, clusters), self._busy.lowered(state, exchanges):
            yield

    def _acts_alone(self, exchange: int) -> bool:
        return self._exchanges[exchange].part.acts_alone

    def _in_own_function(self, emit: Callable[[int], None]) -> Callable[[int], None]:
        """Gives each cluster's code a function of its own, as LLVM's time grows faster than a function's size."""
        return lambda number: self._code.call(self._code.define("cluster", partial(emit, number)))

    def _offer(self, number: int) -> None:
        code, cluster, last_run = self._code, self._clusters[number], self._last_run[number]
        slept = code.now - 1 - last_run.get()
        with code.when(slept > 0, likely=False):
            cluster.count_stalls(last_run.get(), slept)
        last_run.set(code.now)
        for unit in cluster.boundary:
            self._topology.units[unit].part.offer()
        for contact in cluster.outward:
            exchange, asks = self._number_of[contact.exchange], contact.asks.get() if contact.asks else code.truth(True)
            self._deciding.raise_if(exchange, asks)
            if contact.asks:
                for other in self._waiters[exchange] - {number}:
                    self._called.raise_if(other, asks)

    def _call_waiters(self, exchange: int) -> None:
        self._deciding.raise_if(exchange, self._code.truth(True))
        for cluster in sorted(self._waiters[exchange]):
            self._called.raise_if(cluster, self._code.truth(True))

    def _decide(self, number: int) -> None:
        """An exchange stays busy for one more cycle, in which its units see what has come of it."""
        exchange = self._exchanges[number].part
        was_busy = exchange.is_busy() if exchange.acts_alone else None
        exchange.exchange()
        if was_busy is not None:
            self._busy.raise_if(number, was_busy | exchange.is_busy())

    def _finish_step(self, pause: Pause, number: int) -> None:
        """`moved` is among the private wires, so that it tells of this cluster alone."""
        code, cluster = self._code, self._clusters[number]
        private, shared = cluster.wires()
        with code.private_wires([range(code.moved.offset, code.moved.offset + 1), *private]):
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
        for wires in shared:
            code.clear_wires(wires)
