"""Puts into words why a channel has its depth, and why no depths would do."""

from pathlib import Path

from stallscope.design.errors import Source
from stallscope.schedule import Schedule
from stallscope.schedule.plan import ChannelPlan
from stallscope_sim.engine.result import Hang, Wait
from stallscope_sim.engine.wording import counted, listed_briefly, unit_name

from .evidence import dropping_sites
from .search import Answer
from .space import Space
from .trials import Missed

_MOST_WAITS = 4
_HIDDEN = {
    "count": "that writer and reader disagree on the count",
    "not-launched": "that a kernel is launched too late or never",
    "host": "that the host holds a command back",
}


def reasons_for(answer: Answer, schedule: Schedule, space: Space) -> dict[str, str]:
    reasons, dropping = {}, {site.target for site in dropping_sites(schedule)}
    for plan in (each for each in schedule.channels if not each.channel.is_fixed):
        name = plan.channel.name
        if name in answer.misses:
            unit = None if plan.writer is None else schedule.units[plan.writer]
            writer = f"kernel {unit_name(unit.kernel, unit.number)}" if unit else "the port"
            failure = _failure(answer.misses[name], name, writer, may_drop=name in dropping)
            reasons[name] = f"at depth {answer.depths[name] - 1:,}, {failure}"
        elif answer.depths[name] > space.floor[name]:
            reasons[name] = "it holds what is in flight on a longer path beside it, or a burst"
        else:
            reasons[name] = "pinned" if space.floor[name] == space.ceiling[name] else _needs_nothing(plan)
    return reasons


def why_hopeless(missed: Missed, space: Space) -> str:
    """`missed` is a hang or a loss that no channel can be deepened against."""
    pinned = [name for name in missed.suspects if space.floor[name] == space.ceiling[name]]
    if pinned:
        limit = f"with {listed_briefly(pinned)} pinned"
    elif missed.suspects:
        name, depth = next(iter(missed.suspects.items()))
        limit = f"even with {counted(depth, 'value')} in {name}, the most that is tried"
    else:
        limit = "with no full channel in the way"
    if missed.losing:
        return f"No depth helps: {_loses(missed)} {limit}. Make the design faster, or its source slower."
    waits = [wait for wait in missed.hang.chain if wait.at_fault] if missed.hang else []
    detail = "; ".join(map(_placed, waits[:_MOST_WAITS])) + ("; and so on" if len(waits) > _MOST_WAITS else "")
    return f"No depth helps. The design {_hangs(missed)} {limit}{f': {detail}' if detail else ''}."


def _failure(missed: Missed, name: str, writer: str, *, may_drop: bool) -> str:
    if missed.error:
        place = f" {_place(missed.error.where)}" if missed.error.where else ""
        return f"the run fails{missed.condition.timing}: {missed.error.message}{place}"
    if missed.undecided:
        return "the run reaches the limit on cycles"
    if missed.losing:
        return _loses(missed)
    if missed.verdict in ("finished", "limit"):
        return f"{writer} is held up, and the run takes over {missed.condition.within:,} cycles"
    waits = " while ".join(map(_placed, _waits_at(missed.hang, name))) if missed.hang else ""
    hidden = _HIDDEN.get(missed.hang.cause) if missed.hang else None
    warning = f". The depth only hides {hidden}" if hidden else ""
    if may_drop:
        warning = ". Its write does not wait for room, so it may drop what does not fit"
    return f"the design {_hangs(missed)}{f': {waits}' if waits else ''}{warning}"


def _loses(missed: Missed) -> str:
    return f"words are lost at {listed_briefly(list(missed.losing))}"


def _hangs(missed: Missed) -> str:
    return f"{missed.verdict}s{missed.condition.timing}"


def _waits_at(hang: Hang, name: str) -> list[Wait]:
    """The writer's wait for the channel, and what keeps the reader from making room."""
    own = [wait for wait in hang.chain if wait.who.name == name and wait.who.kind in ("channel", "link")]
    if not own:
        return []
    writers = [wait for wait in hang.chain if wait.waits_for == own[0].who]
    readers = [wait for wait in hang.chain if wait.who == own[0].waits_for and wait not in writers]
    return [*writers[:1], *(readers or own)[:1]]


def _needs_nothing(plan: ChannelPlan) -> str:
    in_flight = plan.capacity - plan.depth
    return f"needs no storage beyond {counted(in_flight, 'word')} in flight" if in_flight else "needs no storage"


def _placed(wait: Wait) -> str:
    return f"{wait.reason} {_place(wait.where)}"


def _place(where: Source) -> str:
    return f"({Path(where.file).name}:{where.line})"
