"""A bank of global memory: its rate, and the turns that its ports take."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stallscope.gateware.arbiter import RoundRobin
from stallscope.gateware.delay import delayed
from stallscope.gateware.logic import one_hot, or_of, sum_of
from stallscope.gateware.memory_port import memory_port
from stallscope.schedule.banks import BankPort, BankRules


class Bank(wiring.Component):
    """Lets the requests on `ports` through to `memory`, as the `rules` say, and hands each response back.

    Capacity: none for requests, which wait on their ports. Each `memory` port must respond in the next cycle.
    Rate: one turn a cycle while it has credit, and every `memory` port is ready. Those must say so from registers.
    Latency: none, in either direction.
    Combinational paths: each `valid`, and the `ready` of `memory`, to every `ready`, to `busy` and to `memory`. Also
    each request and response to where it goes.

    `busy` is set when a request is accepted, and while the bank waits for credit.
    """

    ports: list[Any]
    memory: list[Any]
    busy: Signal

    def __init__(self, rules: BankRules, *, row_bits: int, row_bytes: int) -> None:
        self._rules = rules
        port = memory_port(row_bits, row_bytes)
        ports, memory = In(port).array(len(rules.ports)), Out(port).array(len(rules.memory_ports))
        super().__init__({"ports": ports, "memory": memory, "busy": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m, rules = Module(), self._rules
        m.submodules.turns = turns = RoundRobin(len(rules.turns))
        grants = Signal(len(self.ports))
        eligible, has_credit = self._eligible(m, grants), self._meter(m, grants)
        rooms = [self._share(m, grants, *pair) for pair in zip(self.memory, rules.memory_ports, strict=True)]
        asking = Cat(Cat(eligible[number] for number in turn).any() for turn in rules.turns)
        for turn, granted in zip(rules.turns, turns.grants, strict=True):
            m.d.comb += [grants[number].eq(granted & eligible[number] if turn[1:] else granted) for number in turn]
        m.d.comb += [port.request.ready.eq(granted) for port, granted in zip(self.ports, grants, strict=True)]
        m.d.comb += [
            turns.requests.eq(Mux(Cat(has_credit, *rooms).all(), asking, 0)),
            self.busy.eq(asking.any() | ~has_credit),
        ]
        return m

    def _share(self, m: Module, grants: Signal, memory: Any, numbers: list[int]) -> Any:
        """Connects some ports to one of the memory's, and returns whether that can take a request."""
        writers = [number for number in numbers if self._rules.ports[number].writes]
        readers = [number for number in numbers if self._rules.ports[number].reads]
        payloads = {number: self.ports[number].request.payload for number in numbers}

        def of_granted(field: str, among: Sequence[int]) -> Any:
            return one_hot([grants[number] for number in among], [payloads[number][field] for number in among])

        m.d.comb += memory.request.valid.eq(Cat(grants[number] for number in numbers).any())
        m.d.comb += memory.request.payload.row.eq(of_granted("row", numbers))
        if writers:
            masks = or_of([Mux(grants[number], payloads[number].mask, 0) for number in writers])
            m.d.comb += [
                memory.request.payload.mask.eq(masks if readers else of_granted("mask", writers)),
                memory.request.payload.data.eq(of_granted("data", writers)),
            ]
        reading = Cat(grants[number] & ~payloads[number].mask.any() for number in readers)
        answered: Any = delayed(m, reading, 1, name="answered") if len(readers) > 1 else Const(1, len(readers))
        for number, is_own in zip(readers, answered, strict=True):
            response = self.ports[number].response
            m.d.comb += [
                response.valid.eq(memory.response.valid & is_own),
                response.payload.eq(memory.response.payload),
            ]
        return memory.request.ready

    def _eligible(self, m: Module, grants: Signal) -> Any:
        """A bit for each port whose request may be granted in this cycle."""
        asking = Cat(port.request.valid for port in self.ports)
        atomics = sum(port.is_atomic << number for number, port in enumerate(self._rules.ports))
        if not atomics:
            return asking
        # An atomic's requests are a read and a write by turns.
        updating = Signal.like(grants)
        m.d.sync += updating.eq((updating ^ grants) & atomics)
        return Mux(updating.any(), asking & updating, asking)

    def _meter(self, m: Module, grants: Signal) -> Any:
        """Keeps the credit, and returns whether there is any."""
        rules = self._rules
        if rules.dearest_turn <= rules.earned:
            # The credit never runs short. Synthesis cannot prove that, and would keep a slow path to every site.
            return Const(1)
        credit = Signal(range(-rules.dearest_turn, rules.full + rules.earned + 1), init=rules.full)
        balance, last_served = Signal.like(credit), Signal.like(grants, init=1)
        with m.If(grants.any()):
            m.d.sync += last_served.eq(grants)
        prices = [self._price(m, number, port, grants, last_served) for number, port in enumerate(rules.ports)]
        turns = [sum_of([Mux(grants[number], prices[number], 0) for number in turn]) for turn in rules.turns]
        m.d.comb += balance.eq(credit + rules.earned - or_of(turns))
        m.d.sync += credit.eq(Mux(balance < rules.full, balance, rules.full))
        return credit > 0

    def _price(self, m: Module, number: int, port: BankPort, grants: Signal, last_served: Signal) -> Any:
        """What a port's request costs if it is granted in this cycle."""
        price: Any = port.price
        if port.switched != port.price:
            served = last_served | grants if port.is_queued else last_served
            price = Mux((served & self._rules.others(port)).any(), port.switched, price)
        if port.far != port.price and (reach := self._rules.reach):
            row = self.ports[number].request.payload.row
            last_row, distance = Signal.like(row), Signal(signed(len(row) + 1))
            m.d.comb += distance.eq(row - last_row)
            with m.If(grants[number]):
                m.d.sync += last_row.eq(row)
            price = Mux((distance >= reach) | (distance <= -reach), port.far, price)
        return price
