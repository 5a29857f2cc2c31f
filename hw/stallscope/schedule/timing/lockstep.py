"""Pipelines that stall as a whole: which do, and what they may pass from one site to another within a cycle."""

from stallscope.design.statements import Effect, Read, Write
from stallscope.schedule.actions import ChannelEnd, channel_end, only_tests
from stallscope.schedule.lowering.step import Step


def stalls_whole(step: Step) -> bool:
    """With one channel access there is nothing else to hold up, so the simpler control serves."""
    sites = sum(isinstance(each.action, Read | Write) for each in step.placed)
    return step.compiler.stalls_whole and not step.flat.leaf.loop.flushes and sites > 1


def chained_sites(step: Step) -> frozenset[Effect]:
    """Those whose results another channel access of their station may use.

    The results come from the channel's registers, and the station's accesses complete together. That does not hold for
    one that may have to wait for another access to its end.
    """
    ends: dict[ChannelEnd, list[Effect]] = {}
    for each in step.placed if stalls_whole(step) else ():
        if end := channel_end(each.action):
            ends.setdefault(end, []).append(each.action)
    return frozenset(site for sites in ends.values() if all(map(only_tests, sites[:-1])) for site in sites)
