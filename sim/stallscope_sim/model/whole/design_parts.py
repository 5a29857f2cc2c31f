"""Makes a part for each channel, dispatcher, compute unit and bank of a schedule."""

from typing import Any

from stallscope.design.statements import Check, Read, Write
from stallscope.design.types import byte_size
from stallscope.schedule.actions import GlobalAccess, GlobalLoad, GlobalStore
from stallscope.schedule.banks import bank_rules
from stallscope.schedule.plan import ChannelPlan, KernelPlan, Schedule, UnitPlan

from ..emit.code import Code
from ..emit.numbers import Number
from ..emit.places import Frame, Place, Region
from ..parts.arrays import SharedArrays
from ..parts.banks import BankCode, BankUser
from ..parts.channels import ChannelCode
from ..parts.coalescers import Coalescer, loading_coalescer, writing_coalescer
from ..parts.datapath import Storage
from ..parts.dispatchers import DispatcherCode
from ..parts.events import EndedKernels, FirstFault, RunningUnits
from ..parts.internal_channels import InternalChannelCode
from ..parts.jitter import Jitter
from ..parts.prints import PrintLog
from ..parts.sites import UnitContext
from ..parts.steering import Wanted
from ..parts.units import UnitCode
from .kinds import UnitKinds


class DesignParts:
    """Its lists are in the schedule's order."""

    def __init__(self, code: Code, schedule: Schedule, wanted: Wanted, *, jitters: bool, finds_kinds: bool) -> None:
        """Without `finds_kinds`, each compute unit is of a kind of its own."""
        self._code, self._schedule, self._wanted = code, schedule, wanted
        self._kinds = UnitKinds(wanted) if finds_kinds else None
        self.frames: dict[object, Frame] = {}
        """That of each part."""
        self.prints = PrintLog(code, [pipeline for unit in schedule.units for pipeline in unit.pipelines])
        self.jitter = Jitter(code) if jitters else None
        self.fault, self.ended = FirstFault(code), EndedKernels(code, len(schedule.kernels))
        tests = [site for each in schedule.sites if isinstance(site := each.site, Read | Write) and site.only_tests]
        self._tested, self._sized = {site.channel for site in tests}, {site.channel for site in tests if site.level}
        self.shared_arrays = SharedArrays(code, schedule, wanted)
        self.channels = list(map(self._channel, schedule.channels))
        self._channel_parts = {each.plan.channel: each for each in self.channels}
        self._check_numbers: list[dict[Check, int]] = [{} for _ in schedule.units]
        for number, fault in enumerate(schedule.faults):
            self._check_numbers[fault.unit][fault.check] = number
        self.dispatchers: list[DispatcherCode] = []
        self.arguments: list[dict[Any, Place]] = []
        self.units: list[UnitCode] = []
        for number, kernel in enumerate(schedule.kernels):
            self._add_kernel(number, kernel)
        self.banks = {
            bank: self._bank(bank, accesses)
            for bank, size in enumerate(schedule.memory.bank_bytes)
            if size and (accesses := schedule.accesses_to(bank))
        }

    def _channel(self, plan: ChannelPlan) -> ChannelCode:
        carries_values = plan.channel in self._wanted
        kind = plan.channel.type, carries_values, plan.writer is None, plan.reader is None, plan.rate, plan.latency
        is_tested, is_sized = plan.channel in self._tested, plan.channel in self._sized
        # A jitter's delays are not the design's, so no source loses words to them.
        loses = plan.is_lossy and not self.jitter
        traffic = loses, plan.arrivals is None, len(plan.ready or b"")
        with self._code.frame((*kind, *traffic, plan.is_registered, is_tested, is_sized)) as frame:
            part = ChannelCode(
                self._code,
                frame,
                plan,
                carries_values=carries_values,
                is_tested=is_tested,
                is_sized=is_sized,
                loses=loses,
            )
        self.frames[part] = frame
        return part

    def _add_kernel(self, number: int, kernel: KernelPlan) -> None:
        code = self._code
        with code.frame((len(kernel.units), kernel.arguments)) as frame:
            dispatcher, running = DispatcherCode(code, len(kernel.units)), RunningUnits(code, number, self.ended)
            arguments = {each.key: code.place(Region.STATE, byte_size(each.type)) for each in kernel.arguments}
        self.frames[dispatcher] = frame
        self.dispatchers.append(dispatcher)
        self.arguments.append(arguments)
        for unit in kernel.units:
            plan = self._schedule.units[unit]
            kind, constants = self._kinds.of(plan) if self._kinds and not plan.shared_accesses else (unit, [])
            with code.frame(kind) as frame:
                storage = Storage(code, frame, plan, dict(arguments), constants, self._wanted, self.shared_arrays)
                context = self._context(plan, storage, dispatcher)
                self.units.append(UnitCode(context, plan, running, self.fault, self._check_numbers[unit]))
            self.frames[self.units[-1]] = frame

    def _context(self, plan: UnitPlan, storage: Storage, dispatcher: DispatcherCode) -> UnitContext:
        sites = [site for pipeline in plan.pipelines for site in pipeline.sites]
        stores = (site for site in sites if isinstance(site, GlobalStore))
        return UnitContext(
            storage=storage,
            channels=self._channel_parts,
            internal_channels={channel: InternalChannelCode(storage, channel) for channel in plan.internal_channels},
            loads={site: loading_coalescer(storage, site) for site in sites if isinstance(site, GlobalLoad)},
            stores={site: writing_coalescer(storage, site) for site in stores},
            dispatcher=dispatcher,
            asks_for_group=self._code.wire(),
            gets_group=self._code.wire(),
            jitter=self.jitter,
            prints=self.prints,
        )

    def _bank(self, bank: int, accesses: list[tuple[int, GlobalAccess]]) -> BankCode:
        with self._code.frame(("bank", bank)) as frame:
            users = [self._user(*access, bank) for access in accesses]
            part = BankCode(self._code, bank_rules(self._schedule, bank), self._schedule.memory.row_bytes, users)
        self.frames[part] = frame
        return part

    def _user(self, unit: int, access: GlobalAccess, bank: int) -> BankUser:
        context = self.units[unit].context

        def is_here() -> Number:
            if access.bank.is_constant:
                return self._code.truth(True)
            argument = context.storage.arguments[access.bank.detail]
            return Number(self._code, context.storage.values.load(access.bank.type, argument.address())).equals(bank)

        coalescers: dict[Any, Coalescer] = {**context.loads, **context.stores}
        return BankUser(coalescers[access], is_here)
