"""Finds what limits a running kernel: itself, or something that it waits for, however indirectly."""

from collections.abc import Iterator
from dataclasses import replace

from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.result import Result

from .accounts import Access, Account, accounts_of
from .finding import Finding, Shortage, listed
from .loads import Load, Loads
from .wait_cycles import costliest_cycle, shallow_channel, slowest_of_round_trip

# Shares of the kernel's running time.
_NOISE, _WORTH_NAMING, _ALIKE = 0.001, 0.02, 0.01
# A shallow channel is named unless the heaviest load could shrink by this many times the cycles that it loses.
_ONE_CHANNEL, _LONG_CYCLE = 1.1, 3


class DeviceProfile:
    def __init__(self, schedule: Schedule, result: Result, launch_us: float) -> None:
        self._schedule, self._result = schedule, result
        self._accounts = accounts_of(schedule, result, launch_us)
        self._loads = Loads(schedule, result, self._accounts)
        self._units = {plan.kernel.name: [self._accounts[unit] for unit in plan.units] for plan in schedule.kernels}

    def last_to_end(self) -> str | None:
        """Of a run without commands, in which all kernels start together."""
        launched = [account for account in self._accounts if not account.plan.kernel.autorun]
        if launched:
            return max(launched, key=lambda account: account.profile.busy_cycles).profile.name
        moved = [site for site in self._result.sites if site.last_cycle is not None]
        return max(moved, key=lambda site: site.last_cycle or 0).kernel if moved else None

    def awaited_by(self, kernel: str) -> tuple[set[str], float]:
        """The other kernels that it waits for, and the share of its time that it spends waiting."""
        root = self._busiest(kernel)
        others = {account.profile.name for account in self._reached_from(root)} - {kernel}
        return others, 1 - root.work / max(root.profile.busy_cycles, 1)

    def limit_of(self, kernel: str) -> Finding:
        root = self._busiest(kernel)
        horizon, reached = root.profile.busy_cycles, self._reached_from(root)
        heaviest, *lighter = sorted(self._suspects(reached, horizon), key=lambda load: -load.cycles)
        spare = horizon - heaviest.cycles
        relievable = min([heaviest.cycles - heaviest.least_cycles, *(horizon - load.cycles for load in lighter[:1])])

        cycle = costliest_cycle(reached, self._loads)
        lost = min([spare, *(wait.cycles for wait in cycle)]) if cycle else 0
        if lost > _WORTH_NAMING * horizon:
            if not (shallow := shallow_channel(cycle, self._result)):
                slowest = slowest_of_round_trip(cycle, self._accounts, self._loads, horizon, self._result)
                heaviest = max(slowest, heaviest, key=lambda load: load.cycles)
            # The two ends of one channel take turns, so a faster end gains too. Round a longer cycle it mostly waits.
            elif lost * (_LONG_CYCLE if len({wait.channel for wait in cycle}) > 1 else _ONE_CHANNEL) >= relievable:
                return shallow

        memory_waits = [access for account in reached for access in account.accesses if not access.channel]
        worst = max(memory_waits, key=lambda access: access.waited, default=None)
        if worst and self._is_held_by_memory(worst, heaviest, horizon):
            heaviest = self._loads.of_bank(worst)
        return self._with_equals(heaviest)

    def _busiest(self, kernel: str) -> Account:
        return max(self._units[kernel], key=lambda account: account.profile.busy_cycles)

    def _reached_from(self, root: Account) -> list[Account]:
        reached, seen = [root], {root}
        for account in reached:
            for access in _waits_of(account, root.profile.busy_cycles):
                if access.peer is not None and (peer := self._accounts[access.peer]) not in seen:
                    seen.add(peer)
                    reached.append(peer)
        return reached

    def _suspects(self, reached: list[Account], horizon: int) -> Iterator[Load]:
        for account in reached:
            yield self._loads.of_kernel(account)
            for access in _waits_of(account, horizon):
                if not access.channel:
                    yield self._loads.of_bank(access)
                elif access.channel.rate < 1 or access.channel.latency:
                    yield self._loads.of_link(access.channel)

    def _is_held_by_memory(self, worst: Access, heaviest: Load, horizon: int) -> bool:
        """Scattered accesses load a bank more than their bytes suggest, which shows only in the waits for it."""
        account = self._accounts[worst.plan.unit]
        on_channels = max([0, *(access.waited for access in account.accesses if access.channel)])
        lost = min(worst.waited, account.profile.busy_cycles - on_channels - heaviest.cycles)
        return lost > max(_WORTH_NAMING * horizon, min(heaviest.cycles - heaviest.least_cycles, horizon / 3))

    def _with_equals(self, heaviest: Load) -> Finding:
        finding, named = heaviest.finding, heaviest.finding.bottleneck
        if named.kind == "kernel":
            near = [each for each in self._accounts if each.work >= (1 - _ALIKE) * heaviest.cycles]
            alike = [each.profile.name for each in near if finding.shortage is not Shortage.KERNEL_LATENCY]
        elif named.kind == "link":
            links = {plan.channel.name: plan for plan in self._schedule.channels if plan.channel.link}
            traits = {name: (plan.rate, plan.latency, self._loads.words[plan]) for name, plan in links.items()}
            alike = [name for name in links if traits[name] == traits[named.name]]
        else:
            banks = [self._loads.of_bank(accesses[0]) for accesses in self._loads.on_bank.values()]
            near_banks = [load for load in banks if abs(load.cycles - heaviest.cycles) <= _ALIKE * heaviest.cycles]
            alike = [load.finding.bottleneck.name for load in near_banks]
        equals = tuple(name for name in dict.fromkeys(alike) if name != named.name)
        if not equals:
            return finding
        reason = f"{named.reason} Just as slow {'is' if len(equals) == 1 else 'are'} {listed(equals)}."
        return replace(finding, bottleneck=replace(named, reason=reason), equals=equals)


def _waits_of(account: Account, horizon: int) -> list[Access]:
    return [access for access in account.accesses if access.waited > _NOISE * horizon]
