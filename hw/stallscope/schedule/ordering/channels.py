"""Orders a step's channel accesses."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby, pairwise

from stallscope.design.statements import Effect, Read, Write
from stallscope.schedule.actions import ChannelEnd, channel_end, only_tests
from stallscope.schedule.lowering.step import Placed, Step
from stallscope.schedule.pipeline import Limit

from .dependences import Dependence, Ordering


def order_channels(step: Step, ordering: Ordering) -> None:
    sites = [placed for placed in step.placed if isinstance(placed.action, Read | Write)]
    _in_program_order(sites, ordering)
    ends: dict[ChannelEnd | None, list[Placed]] = {}
    for placed in sites:
        ends.setdefault(channel_end(placed.action), []).append(placed)
    for group in ends.values():
        # Accesses that are sure to need a cycle each get one, so that the stretches before them are sized for it.
        certain = [placed.action for placed in group if placed.always and not only_tests(placed.action)]
        ordering.gaps += [(earlier, later, 1) for earlier, later in pairwise(certain)]
        ordering.dependences += _end_dependences(step, group)


def _in_program_order(sites: list[Placed], ordering: Ordering) -> None:
    """A read that may overtake must still follow the sites of earlier segments, and those on its own channel."""
    uncovered: list[Effect] = []  # The next site that keeps its order follows these, and through them all others.
    last_on: dict[ChannelEnd | None, Effect] = {}
    for _, segment in groupby(sites, lambda placed: placed.segment):
        outside = list(uncovered)
        for site in (placed.action for placed in segment):
            if isinstance(site, Read) and site.may_overtake:
                same_end = [last_on[end]] if (end := channel_end(site)) in last_on else []
                ordering.gaps += [(earlier, site, 0) for earlier in (*outside, *same_end)]
                ordering.preferred += [(each, site, 0) for each in dict.fromkeys((*uncovered[:1], *uncovered[-1:]))]
                uncovered.append(site)
            else:
                ordering.gaps += [(earlier, site, 0) for earlier in uncovered]
                uncovered = [site]
            last_on[channel_end(site)] = site


def _end_dependences(step: Step, group: list[Placed]) -> Iterator[Dependence]:
    """Each site of a channel end waits for the later sites of older steps."""
    site, most_waits = group[-1].action, step.compiler.most_channel_waits
    assert isinstance(site, Read | Write)
    verb = "writes" if isinstance(site, Write) else "reads"
    reason = f"a step {verb} '{{channel}}' at {len(group)} sites, one after the other"
    # Among sites that share a predicate, only the first needs to wait, and only the last needs to be waited for.
    waiters = {placed.action.predicate: position for position, placed in reversed(list(enumerate(group)))}
    holders = {placed.action.predicate: position for position, placed in enumerate(group)}
    held_at = sorted(holders.values())
    # With many sites, start from the last. Otherwise the solver would move all later sites again for each one.
    for position in sorted(waiters.values(), reverse=len(held_at) > most_waits + 1):
        waiter, later = group[position], [group[each] for each in held_at[bisect_right(held_at, position) :]]
        if len(later) > most_waits:
            included = (step.flat.includes(segment) for segment in dict.fromkeys(holder.segment for holder in later))
            holds_if = None if any(holder.inner for holder in later) else step.flat.make.any_of(*included)
            limit = Limit(reason, site.where, channel=site.channel)
            yield Dependence(site, waiter.action, limit, holds_if, waiter.always, for_many=True)
            continue
        for holder in later:
            if only_tests(holder.action) and only_tests(waiter.action):
                continue
            holds_if = holder.action.predicate if holder.inner else step.flat.includes(holder.segment)
            limit = Limit(reason, holder.action.where, channel=site.channel)
            yield Dependence(holder.action, waiter.action, limit, None if holder.always else holds_if, waiter.always)
