"""Says what the critical path shows of the suspects that are blamed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from stallscope_sim.analysis.events.waits import Reason
from stallscope_sim.engine.result import Bottleneck
from stallscope_sim.engine.wording import counted

from .banks import bank_finding
from .finding import MOSTLY, Finding, Limitation, Suspect, listed
from .kernel_evidence import KernelEvidence
from .totals import PathTotals


def finding_of(suspects: Sequence[Suspect], path: PathTotals, banks: Sequence[str]) -> Finding:
    """`banks` names that of each site."""
    first, *ties = suspects
    match first.limitation:
        case Limitation.DEPTH:
            named = _of_depth(first.name, path)
        case Limitation.LINK_RATE | Limitation.LINK_LATENCY:
            named = _of_link(first, path)
        case Limitation.BANK:
            sites = [at for at, name in enumerate(banks) if name == first.name]
            worst = max(sites, key=lambda at: path.cycles[Reason.BANK, at])
            named = bank_finding(path.schedule, path.result, sites, worst)
        case _:
            named, is_at_full_rate = KernelEvidence(first.name, path).named()
            if is_at_full_rate and not ties:
                first = Suspect(Limitation.STEP_COUNT, first.name)
    if others := list(dict.fromkeys(each.name for each in ties if each.name != first.name)):
        if first.limitation is Limitation.DEPTH:
            tie = f"Deepen it together with {listed(others)}, which {'fill' if others[1:] else 'fills'} up too."
        elif all(each.limitation is Limitation.DEPTH for each in ties):
            tie = f"It would gain only with more room in {listed(others)}."
        else:
            tie = f"Just as slow {'are' if others[1:] else 'is'} {listed(others)}."
        named = replace(named, reason=f"{named.reason} {tie}")
    return Finding(named, (first, *ties))


def _of_depth(group: str, path: PathTotals) -> Bottleneck:
    plans, stalls = path.schedule.channels, Counter[tuple[str, str]]()
    channels = (plan.channel for plan in plans)
    members = (at for at, each in enumerate(channels) if group in (each.name, each.array, each.copies_of))
    plan = plans[max(members, key=lambda at: path.times[Reason.ROOM, at])]
    if plan.channel.copies_of:
        reason = (
            f"The {plan.depth:,} copies of this array are too few: its writer waits for a free one, which holds the "
            f"processes back. Give it more with `#pragma HLS stream variable={group} type=pipo depth=N`."
        )
        return Bottleneck("channel", group, reason=reason, where=plan.channel.where)
    for site, profile in path.sites():
        stalls[site.op, site.target] += profile.stall_cycles
    channel, reason = plan.channel, f"Depth {plan.depth:,} is too shallow."
    if plan.writer is not None and stalls["write", channel.name]:
        reason += f" Kernel {path.name_of(plan.writer)} finds it full for {path.share(stalls['write', channel.name])}"
        starved = (each for each in path.passed_channels if stalls["read", each.channel.name])
        other = max(starved, key=lambda each: (each is not plan, stalls["read", each.channel.name]), default=None)
        if other and other.reader is not None:
            reader, share = path.name_of(other.reader), path.share(stalls["read", other.channel.name])
            if other is plan:
                reason += f", and at other times {reader} finds it empty, for {share}"
            else:
                reason += f", yet {reader} waits to read {other.channel.name} for {share}"
        reason += "."
    return Bottleneck("link" if channel.link else "channel", channel.name, reason=reason, where=channel.where)


def _of_link(suspect: Suspect, path: PathTotals) -> Bottleneck:
    at = [plan.channel.name for plan in path.schedule.channels].index(suspect.name)
    plan, moved = path.schedule.channels[at], Counter[str]()
    for site, profile in path.sites():
        moved[site.op] += profile.transfers // site.words if site.target == suspect.name else 0
    words = max(moved["read"], moved["write"])
    if suspect.limitation is Limitation.LINK_LATENCY:
        reason = path.latency_sentence(plan.latency, path.cycles[Reason.DATA, at], path.times[Reason.DATA, at], words)
    elif words / plan.rate >= MOSTLY * path.cycles[Reason.RATE, at] and plan.rate < 1:
        share = path.share(float(words / plan.rate))
        reason = f"It carries {float(plan.rate):.3g} words a cycle, so its {counted(words, 'word')} take {share}."
    else:
        what = "words to arrive" if plan.writer is None else "sink to be ready"
        reason = f"The design waits for its {what} for {path.share(path.cycles[Reason.RATE, at])}."
    return Bottleneck("link", suspect.name, reason=reason, where=plan.channel.where)
