"""Puts into words what the re-runs of a hang showed."""

from collections.abc import Collection

from stallscope.schedule.plan import Schedule
from stallscope_sim.analysis.sizing.evidence import dropping_sites
from stallscope_sim.analysis.sizing.trials import Missed
from stallscope_sim.engine.result import Cause, CommandRecord, Hang, Result, Thing
from stallscope_sim.engine.wording import counted, listed_briefly, short_place

_MOST_QUOTED = 4


def transfers(result: Result, op: str, channel: str) -> int:
    return sum(site.transfers for site in result.sites if (site.op, site.target) == (op, channel))


def cures_in_host(hang: Hang) -> list[str]:
    cures = (f"{wait._cure} ({short_place(wait.where)})" for wait in hang.chain if wait.at_fault and wait._cure)
    return [f"In the host, {cure}." for cure in dict.fromkeys(cures)][:_MOST_QUOTED]


def loss_note(hung: Result, cured: Result) -> str | None:
    """For a hang over a count, if it is the lost words that are missing."""
    losing = [each.name for each in hung.channels if each.dropped]
    # A source that cannot wait goes on sending, whatever is wanted from it.
    if not losing or any(each.dropped or (each.leftover and each.name not in losing) for each in cured.channels):
        return None
    return f"The values that are missing were lost at {listed_briefly(losing)}. The depths below lose none."


def hidden_mistakes(schedule: Schedule, cause: Cause, hung: Result, cured: Result, grown: Collection[str]) -> list[str]:
    """What is still wrong in the run that the `grown` channels let finish."""
    notes = []
    if cause == "host":
        notes.append(
            "A deeper channel only hides the host's part in this, by holding values for a reader that is held back. "
            "Let the kernels at both ends run at the same time instead."
        )
    # An input port, or a kernel that never ends, may well write ahead of what is wanted from it.
    ahead = {
        plan.channel.name
        for plan in schedule.channels
        if cause in ("depth", "host")
        and plan.writer is not None
        and hung._never_ends(schedule.units[plan.writer].kernel)
    }
    ahead |= {plan.channel.name for plan in schedule.channels if plan.writer is None}
    unread = [each.name for each in cured.channels if each.leftover and each.name in grown and each.name not in ahead]
    if unread:
        name, others = unread[0], len(unread) - 1
        mistake, remedy = (
            ("the missing launch", "Launch its reader")
            if cause == "not-launched"
            else ("a count mismatch", "Make the counts agree")
        )
        notes.append(
            f"A deeper channel only hides {mistake}: {name} then gets "
            f"{counted(transfers(cured, 'write', name), 'write')} and {counted(transfers(cured, 'read', name), 'read')}"
            f"{f', and values stay unread in {others} more of these channels' if others else ''}. {remedy} instead."
        )
    elif refused := [each for each in dropping_sites(schedule) if each.target in grown]:
        notes.append(
            f"The write of {refused[0].target} on line {refused[0].where.line} does not wait for room. If its value "
            "is then dropped, a deeper channel only hides the loss; use a blocking write instead."
        )
    elif late := _launched_too_late(hung, cured):
        notes.append(
            f"A deeper channel only hides that the host launches {late.name} too late: its launch "
            f"({short_place(late.where)}) comes after the call that is blocked. "
            "Launch the kernels at both ends before waiting for either."
        )
    elif cause in ("count", "not-launched"):
        mistake = "a count mismatch" if cause == "count" else "the missing launch"
        notes.append(f"A deeper channel may only hide {mistake}. Look first at the waits that cause the hang.")
    return notes


def _launched_too_late(hung: Result, cured: Result) -> CommandRecord | None:
    """The launch of a kernel at the hang's dead end, which the host enqueues once it gets past the hang."""
    if hung.hang is None or hung.hang.cause not in ("count", "not-launched"):
        return None
    for kernel in (
        wait.waits_for.name for wait in hung.hang.chain if wait.at_fault and wait.waits_for.kind == "kernel"
    ):
        before, after = (
            [command for command in run.commands if (command.kind, command.name) == ("launch", kernel)]
            for run in (hung, cured)
        )
        if len(after) > len(before):
            return after[len(before)]
    return None


def _at_fault(hang: Hang) -> set[tuple[Thing, Thing]]:
    return {(wait.who, wait.waits_for) for wait in hang.chain if wait.at_fault}


def why_no_depth(hang: Hang, missed: Missed) -> str:
    order = missed.condition.timing
    if missed.error:
        return f"With deeper channels, a re-run{order} ends in an error, so no fix is proved: {missed.error}"
    if missed.losing:
        return f"With the deepest channels that were tried, words are still lost at {listed_briefly([*missed.losing])}."
    if missed.hang is None:
        return (
            f"With deeper channels, a re-run{order} reached the limit on cycles, so no fix is proved. "
            "Raise --max-cycles: strict order takes more cycles than a pipeline."
        )
    if missed.suspects:
        name, depth = max(missed.suspects.items(), key=lambda each: each[1])
        return f"No depth helps, up to the {depth:,} that was tried: {name} fills even that, and the run still hangs."
    if _at_fault(missed.hang) == _at_fault(hang):
        return "No depth helps: with room for every write, the same waits remain."
    reasons = [wait.reason for wait in missed.hang.chain if wait.at_fault]
    quoted = "; ".join(reasons[:_MOST_QUOTED]) + ("; and so on" if len(reasons) > _MOST_QUOTED else "")
    return f"No depth helps. With room for every write, another hang remains{order} ({missed.hang.cause}): {quoted}."
