"""A compute unit's on-chip arrays, with a port for each access."""

from collections.abc import Mapping
from typing import Any

from amaranth import Module, Signal
from amaranth import Value as Bits
from amaranth.lib.memory import Memory

from stallscope.design.resources import Array
from stallscope.design.statements import Effect, Load, Store
from stallscope.gateware.datapath import Datapath
from stallscope.gateware.logic import any_of
from stallscope.schedule.pipeline import Pipeline


class ArrayPort:
    """The wires of one access to an on-chip buffer, whose RAM lies outside the unit. A load is answered at once."""

    def __init__(self, access: Load | Store) -> None:
        assert isinstance(access.memory, Array)
        self.array, self.writes = access.memory, isinstance(access, Store)
        self.addr, self.data, self.en = Signal(self.array.index_bits), Signal(self.array.type.bits), Signal()


class Arrays:
    """Adds a RAM to the module for each array that the connected pipelines use, but for those with `outer` ports."""

    def __init__(self, m: Module, outer: Mapping[Effect, ArrayPort]) -> None:
        self._m, self._outer = m, outer
        self._rams: dict[Array, Memory] = {}

    def connect(self, pipeline: Pipeline, data: Datapath) -> None:
        """Gives each of the pipeline's accesses a port, and keeps program order among those of one cycle.

        A RAM shows a write only in the next cycle. So an earlier store's value is forwarded to a load of its element,
        and a later store to that element disables the earlier one.
        """
        m, ports, cancels = self._m, dict[Effect, Any](), dict[Store, list[Bits]]()
        actions = (action for station in pipeline.stations for action in station.actions)
        for access in (action for action in actions if isinstance(action, Load | Store)):
            time = pipeline.times[access]
            port = ports[access] = self._outer.get(access) or self._port(access)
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

    def _port(self, access: Load | Store) -> Any:
        ram = self._ram(access)
        return ram.read_port(domain="comb") if isinstance(access, Load) else ram.write_port()

    def _ram(self, access: Load | Store) -> Memory:
        array = access.memory
        assert isinstance(array, Array)
        if array not in self._rams:
            words = array.initial if array.data is None else array.data
            init = [] if words is None else [int.from_bytes(word.tobytes(), "little") for word in words]
            # Verilog has no address of width 0, which a single row would need.
            self._rams[array] = Memory(shape=array.type.bits, depth=max(array.count, 2), init=init)
            self._m.submodules += self._rams[array]
        return self._rams[array]
