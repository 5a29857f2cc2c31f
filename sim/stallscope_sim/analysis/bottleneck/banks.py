"""Which bank a site uses, and why a bank is slow."""

from collections.abc import Sequence

from stallscope.schedule.actions import GlobalAccess, GlobalAtomic, GlobalLoad
from stallscope.schedule.operators import LINE_BYTES, line_bytes
from stallscope.schedule.plan import ProfiledSite, Schedule
from stallscope.schedule.rates import BankTiming
from stallscope_sim.engine.result import Bottleneck, Result

from .finding import MOSTLY, listed, share_of_run

_SLIGHT = 0.1


def bank_number(schedule: Schedule, result: Result, site: ProfiledSite) -> int:
    """A pointer stands for the buffer of its kernel's last launch."""
    bank = _global(site).bank
    if bank.is_constant:
        return next(number for number in range(len(schedule.memory.banks)) if bank.equals(number))
    kernel = next(number for number, plan in enumerate(schedule.kernels) if site.unit in plan.units)
    given = zip(schedule.kernels[kernel].arguments, result._arguments.get(kernel, ()), strict=False)
    return next((value for argument, value in given if argument.key == bank.detail), 0)


def bank_name(schedule: Schedule, result: Result, site: ProfiledSite) -> str:
    return schedule.memory.banks[bank_number(schedule, result, site)].name


def bank_finding(schedule: Schedule, result: Result, sites: Sequence[int], worst: int) -> Bottleneck:
    """`sites` share the bank, and the run waits most for the `worst`."""
    plan, profile = schedule.sites[worst], result.sites[worst]
    bank = schedule.memory.banks[bank_number(schedule, result, plan)]
    used = [at for at in sites if result.sites[at].transfers]
    sharing = [(result.sites[at].transfers, _global(schedule.sites[at])) for at in used]
    timing, rate = bank.timing, bank.timing.rate
    words = sum(count * _least_words(site) for count, site in sharing)
    users = listed(
        list(dict.fromkeys(f"{schedule.sites[at].op} {schedule.sites[at].target}" for at in used or [worst]))
    )
    subject = "Interleaved as one memory, it" if timing.interleaved > 1 else "It"
    reason = f"{subject} moves at most {float(rate) * LINE_BYTES:.3g} bytes a cycle, for {users}."
    if profile.stall_cycles:
        reason += f" Kernel {profile.kernel} waits for it for {share_of_run(profile.stall_cycles, result)}."
    switching = _switching_cycles(sharing, timing)
    if switching > _SLIGHT * max(words / rate, profile.stall_cycles / 2):
        reason += (
            f" Switching between those sites takes up to {switching / (switching + words / rate):.0%} of its time;"
            " wider accesses or separate banks lose less."
        )
    if isinstance(plan.site, GlobalAtomic):
        reason += " Each atomic update costs it a read and a write."
    elif words / rate + switching < MOSTLY * profile.stall_cycles:
        if _global(plan).stride < LINE_BYTES:
            reason += f" An access that is not next to the one before costs {LINE_BYTES} bytes."
        if timing.row_reach:
            reason += (
                f" One that is {timing.row_reach:,} bytes or more away from it opens a row of the DRAM, and takes"
                f" {float(1 + timing.row_cycles * rate):.2g} times as long as a word of a stream."
            )
    return Bottleneck("memory", bank.name, reason=reason, where=plan.where)


def _switching_cycles(sharing: Sequence[tuple[int, GlobalAccess]], timing: BankTiming) -> float:
    """What a bank loses if its sites take turns with every word."""
    streams = [(count, site) for count, site in sharing if not site.joins_stream]
    traffic = [(count, site.stream_bytes) for count, site in streams if len(streams) > 1 and _least_words(site)]
    return sum(count * min(width / LINE_BYTES, 1) * float(timing.switch_cycles[width]) for count, width in traffic)


def _least_words(site: GlobalAccess) -> float:
    """Of a bank, for one transfer."""
    if isinstance(site, GlobalAtomic):
        return 2 * line_bytes(site.stride) / LINE_BYTES
    # A cache may answer nearly every load, and an unaligned access is counted at its first site.
    is_free = site.joins_stream or (isinstance(site, GlobalLoad) and site.words > 1)
    return 0 if is_free else site.stream_bytes / LINE_BYTES


def _global(site: ProfiledSite) -> GlobalAccess:
    assert isinstance(site.site, GlobalAccess)
    return site.site
