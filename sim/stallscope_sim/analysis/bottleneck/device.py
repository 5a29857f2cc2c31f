"""Finds what limits a running kernel: itself, or something that it waits for, however indirectly."""

from collections.abc import Iterator
from dataclasses import replace

from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.result import Result

from .accounts import Account, CountedSite, accounts_of
from .finding import MOSTLY, Finding, Limitation, listed
from .loads import Workload, Workloads
from .round_trip import slowest_of_round_trip
from .wait_cycles import channel_waits, costliest_cycle, shallow_channel

# Shares of the kernel's running time: a wait that is ignored, a loss that is named, and loads that count as equal.
_NOISE, _WORTH_NAMING, _ALIKE = 0.001, 0.02, 0.01
# A shallow channel is named unless the heaviest load could shrink by this many times the cycles that it loses.
_ONE_CHANNEL, _LONG_CYCLE = 1.1, 3

AT_FULL_RATE = "Only fewer steps or a faster clock help."


class DeviceProfile:
    def __init__(self, schedule: Schedule, result: Result, *, may_blame_depth: bool = True) -> None:
        self._schedule, self._result, self._may_blame_depth = schedule, result, may_blame_depth
        self._accounts = accounts_of(schedule, result)
        self._loads = Workloads(schedule, result, self._accounts)
        self._units = {plan.kernel.name: [self._accounts[unit] for unit in plan.units] for plan in schedule.kernels}

    def last_to_end(self) -> str | None:
        """Of a run without commands, in which all kernels start together."""
        result = self._result
        ending = [each.profile for each in self._accounts if not result._never_ends(each.plan.kernel)]
        longest = max(ending, key=lambda each: each.busy_cycles, default=None)
        # Kernels with no exit may work on long after the others have ended.
        if longest and not (result._endless and longest.busy_cycles < MOSTLY * result.cycles):
            return longest.name
        moved = [site for site in result.sites if site.last_cycle is not None]
        return max(moved, key=lambda site: site.last_cycle or 0).kernel if moved else None

    def awaited_by(self, kernel: str) -> tuple[set[str], float]:
        """The other kernels that it waits for, and the share of its time that it spends waiting."""
        root = self._busiest(kernel)
        others = {account.profile.name for account in self._reached_from(root)} - {kernel}
        return others, 1 - root.work / max(root.profile.busy_cycles, 1)

    def limit_of(self, kernel: str) -> Finding:
        """The heaviest load among all that it waits for, unless a cycle of waits or scattered accesses cost more."""
        root = self._busiest(kernel)
        duration, reached = root.profile.busy_cycles, self._reached_from(root)
        heaviest, *lighter = sorted(self._suspects(reached, duration), key=lambda load: -load.cycles)
        spare = duration - heaviest.cycles
        relievable = min([heaviest.cycles - heaviest.least_cycles, *(duration - load.cycles for load in lighter[:1])])

        waits = channel_waits(reached, self._loads)
        cycle = costliest_cycle(waits)
        lost = min([spare, *(wait.cycles for wait in cycle)]) if cycle else 0
        is_on_cycle = lost > _WORTH_NAMING * duration
        if is_on_cycle:
            if not (shallow := shallow_channel(cycle, waits, self._accounts, self._result)):
                slowest = slowest_of_round_trip(cycle, self._accounts, self._loads, duration, self._result)
                heaviest = max(slowest, heaviest, key=lambda load: load.cycles)
            # The two ends of one channel take turns, so a faster end gains too. Round a longer cycle it mostly waits.
            elif (
                self._may_blame_depth
                and lost * (_LONG_CYCLE if len({wait.channel for wait in cycle}) > 1 else _ONE_CHANNEL) >= relievable
            ):
                return shallow

        memory_waits = [access for account in reached for access in account.accesses if not access.channel]
        worst = max(memory_waits, key=lambda access: access.waited, default=None)
        if worst and self._is_held_by_memory(worst, heaviest, duration):
            heaviest = self._loads.of_bank(worst)
        if heaviest.finding.limitation is Limitation.STEP_COUNT:
            # With a host, a kernel may also have waited for one that was launched late.
            takes_turns = (is_on_cycle or not self._result.commands) and _is_often_idle(heaviest, reached, duration)
            heaviest = replace(heaviest, finding=_at_full_rate(heaviest.finding, takes_turns))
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

    def _suspects(self, reached: list[Account], duration: int) -> Iterator[Workload]:
        for account in reached:
            yield self._loads.of_kernel(account)
            for access in _waits_of(account, duration):
                if not access.channel:
                    yield self._loads.of_bank(access)
                elif access.channel.rate < 1 or access.channel.latency:
                    yield self._loads.of_link(access.channel)
            for access in account.accesses if self._loads.waits_for_ports else ():
                if access.channel and access.channel.reader is None and access.channel.latency:
                    yield self._loads.of_link(access.channel)

    def _is_held_by_memory(self, worst: CountedSite, heaviest: Workload, duration: int) -> bool:
        """Scattered accesses load a bank more than their bytes suggest, which shows only in the waits for it."""
        account = self._accounts[worst.plan.unit]
        on_channels = max([0, *(access.waited for access in account.accesses if access.channel)])
        lost = min(worst.waited, account.profile.busy_cycles - on_channels - heaviest.cycles)
        return lost > max(_WORTH_NAMING * duration, min(heaviest.cycles - heaviest.least_cycles, duration / 3))

    def _with_equals(self, heaviest: Workload) -> Finding:
        finding, named = heaviest.finding, heaviest.finding.bottleneck
        if named.kind == "kernel":
            near = [each for each in self._accounts if each.work >= (1 - _ALIKE) * heaviest.cycles]
            alike = [each.profile.name for each in near if finding.limitation is not Limitation.KERNEL_LATENCY]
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


def _is_often_idle(heaviest: Workload, reached: list[Account], duration: int) -> bool:
    """Even the heaviest load leaves much of the time unused, beyond what it takes to fill all pipelines once."""
    filling = sum(pipeline.latency + 1 for account in reached for pipeline in account.plan.pipelines)
    return heaviest.cycles + filling < MOSTLY * duration


def _at_full_rate(finding: Finding, takes_turns: bool) -> Finding:
    """Adds what would help a kernel that already takes a step in every cycle."""
    remedy = (
        "The rest goes on waiting, as the kernels work one after the other. Let them overlap."
        if takes_turns
        else AT_FULL_RATE
    )
    named = replace(finding.bottleneck, reason=f"{finding.bottleneck.reason} {remedy}")
    return Finding(named, Limitation.TURNS if takes_turns else Limitation.STEP_COUNT)


def _waits_of(account: Account, duration: int) -> list[CountedSite]:
    return [access for access in account.accesses if access.waited > _NOISE * duration]
