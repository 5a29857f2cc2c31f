# amaranth: UnusedElaboratable=no
"""All the external banks of a design, and the faults that their error responses become."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring

from stallscope.gateware.axi_memory.bank import AxiBank
from stallscope.gateware.compute_unit import row_bits_of
from stallscope.gateware.core import Core
from stallscope.gateware.logic import any_of
from stallscope.gateware.ports import master_prefixes
from stallscope.schedule.actions import GlobalAccess
from stallscope.schedule.banks import bank_rules
from stallscope.schedule.plan import Schedule


class Fault(NamedTuple):
    valid: Value
    check: Value
    value: Value


class BusFault(NamedTuple):
    """An error response to a burst of one site. Its value is the burst's address."""

    bank: int
    unit: int
    access: GlobalAccess


def bus_faults(schedule: Schedule) -> list[BusFault]:
    """They are numbered on from the schedule's own faults."""
    return [BusFault(bank, *site) for bank in master_prefixes(schedule) for site in schedule.accesses_to(bank)]


class ExternalMemory:
    """`masters` has each bank's AXI4 interface, by its name."""

    def __init__(self, schedule: Schedule) -> None:
        prefixes, self._checks = master_prefixes(schedule), len(schedule.faults)
        geometry: dict[str, Any] = {"row_bits": row_bits_of(schedule), "row_bytes": schedule.memory.row_bytes}
        self._banks = {number: AxiBank(bank_rules(schedule, number).ports, **geometry) for number in prefixes}
        self.masters = {prefixes[number]: bank.axi for number, bank in self._banks.items()}

    def add_to(self, m: Module, core: Core, enable: Value, pages: Mapping[int, Value]) -> tuple[Value, Fault]:
        """Gives whether any bank is at work, and the first of their faults and the core's."""
        fault, checks = Fault(core.fault.valid, core.fault.check, core.fault.value), self._checks
        for number, bank in self._banks.items():
            m.submodules[f"external{number}"] = bank
            m.d.comb += [bank.enable.eq(enable), bank.page.eq(pages[number])]
            for own, outer in zip(core.memories[number], bank.ports, strict=True):
                wiring.connect(m, own, outer)
            fault = _first_of(m, fault, Fault(bank.failed, checks + bank.failed_port, bank.failed_address))
            checks += len(bank.ports)
        return any_of(bank.busy for bank in self._banks.values()), fault


def _first_of(m: Module, one: Fault, other: Fault) -> Fault:
    """Each of the two must stay as it is once it is valid."""
    other_was_first, is_other = Signal(), Signal()
    m.d.comb += is_other.eq(other_was_first | other.valid & ~one.valid)
    m.d.sync += other_was_first.eq(is_other)
    first = Fault(Signal(name="fault"), Signal(32, name="fault_check"), Signal(64, name="fault_value"))
    m.d.comb += [wire.eq(Mux(is_other, second, own)) for wire, own, second in zip(first, one, other, strict=True)]
    return first
