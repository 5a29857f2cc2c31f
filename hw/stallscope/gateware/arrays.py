"""A compute unit's on-chip arrays, with a port for each access."""

from typing import Any

from amaranth import Module
from amaranth import Value as Bits
from amaranth.lib.memory import Memory

from stallscope.design.resources import Array
from stallscope.design.statements import Effect, Load, Store
from stallscope.gateware.datapath import Datapath
from stallscope.gateware.logic import any_of
from stallscope.schedule.pipeline import Pipeline


class Arrays:
    """Adds a RAM to the module for each array that the connected pipelines use."""

    def __init__(self, m: Module) -> None:
        self._m = m
        self._rams: dict[Array, Memory] = {}

    def connect(self, pipeline: Pipeline, data: Datapath) -> None:
        """Gives each of the pipeline's accesses a port, and keeps program order among those of one cycle.

        A RAM shows a write only in the next cycle. So an earlier store's value is forwarded to a load of its element,
        and a later store to that element disables the earlier one.
        """
        m, ports, cancels = self._m, dict[Effect, Any](), dict[Store, list[Bits]]()
        actions = (action for station in pipeline.stations for action in station.actions)
        for access in (action for action in actions if isinstance(action, Load | Store)):
            time, ram = pipeline.times[access], self._ram(access)
            port = ports[access] = ram.read_port(domain="comb") if isinstance(access, Load) else ram.write_port()
            m.d.comb += port.addr.eq(data.value(access.index, time))
            earlier = [each for each in pipeline.clashes.get(access, ()) if pipeline.times[each] == time]
            if isinstance(access, Load):
                m.d.comb += data.source(access.data).eq(port.data)
                for store in earlier:
                    with m.If(data.value(store.predicate, time) & (ports[store].addr == port.addr)):
                        m.d.comb += data.source(access.data).eq(ports[store].data)
            else:
                m.d.comb += port.data.eq(data.value(access.value, time))
                cancels[access] = []
                for store in earlier:
                    cancels[store].append(data.value(access.predicate, time) & (ports[store].addr == port.addr))
        for store, cancelled in cancels.items():
            time = pipeline.times[store]
            m.d.comb += ports[store].en.eq(data.passes(time) & data.value(store.predicate, time) & ~any_of(cancelled))

    def _ram(self, access: Load | Store) -> Memory:
        array = access.memory
        assert isinstance(array, Array)
        if array not in self._rams:
            init = [] if array.data is None else [int.from_bytes(word.tobytes(), "little") for word in array.data]
            # Verilog has no address of width 0, which a single row would need.
            self._rams[array] = Memory(shape=array.type.bits, depth=max(array.count, 2), init=init)
            self._m.submodules += self._rams[array]
        return self._rams[array]
