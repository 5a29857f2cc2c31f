"""The engine that drives a simulator of the exported top level."""

from collections.abc import Sequence

import numpy as np

from stallscope.design.resources import Words
from stallscope.gateware.ports import StreamPort, offered_words
from stallscope.gateware.register_map import RegisterMap
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.protocol import Stop
from stallscope_sim.rtl.bus import Bus
from stallscope_sim.rtl.child import Child
from stallscope_sim.rtl.register_engine import RegisterEngine
from stallscope_sim.rtl.transfers import as_transfers, as_words
from stallscope_sim.rtl.wire import Operation


class RtlEngine(RegisterEngine):
    def __init__(self, child: Child, schedule: Schedule, registers: RegisterMap, ports: Sequence[StreamPort]) -> None:
        super().__init__(Bus(child), registers)
        self._child, self._channels = child, schedule.channels
        self._ports = {port.channel: (number, port) for number, port in enumerate(ports)}
        self._offered: dict[int, int] = {}

        # This must be the first request: only so does it come before the design starts by itself.
        self._bus.write_register(registers.control, 0)
        for buffer, placed in schedule.memory.placements.items():
            if buffer.data is not None:
                elements = np.pad(buffer.data, ((0, 0), (0, placed.stride - buffer.data.shape[1])))
                self.write_memory(placed.bank, placed.address, elements.tobytes())
        for number, port in enumerate(ports):
            if port.is_input and len(data := offered_words(schedule.channels[port.channel])):
                child.request(Operation.OFFER, number, data=as_transfers(port, data))
                self._offered[port.channel] = len(data)

    def advance(self, until: int | None, *, stop_when_quiet: bool) -> Stop:
        stop = super().advance(until, stop_when_quiet=stop_when_quiet)
        self._collect()
        return stop

    def _while_running(self) -> None:
        self._collect()

    def _collect(self) -> None:
        """The simulator keeps a port's words only until they are asked for."""
        for channel, (number, port) in self._ports.items():
            if not port.is_input:
                _, transfers = self._child.request(Operation.COLLECT, number)
                self.records.add(self._channels[channel].channel, as_words(port, transfers))

    def recorded(self, channel: int) -> Words:
        self._collect()
        return self.records.of(self._channels[channel].channel)

    def _unsent(self, channel: int) -> int:
        if channel not in self._offered:
            return 0
        sent, _ = self._child.request(Operation.COUNT, self._ports[channel][0])
        return self._offered[channel] - sent

    def close(self) -> None:
        self._child.close()
