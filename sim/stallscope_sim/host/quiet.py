"""Takes the wait for a design's RTL blocks out of a run's figures."""

from dataclasses import replace

from stallscope_sim.engine.protocol import Counters


def before_wait(counters: Counters, cycles: int) -> Counters:
    """The counters as they stood so many cycles ago, given that nothing has moved since."""
    return replace(
        counters,
        sites=tuple(replace(each, stalled=max(0, each.stalled - cycles * each.waiting)) for each in counters.sites),
        channels=tuple(replace(each, fill_sum=each.fill_sum - cycles * each.fill) for each in counters.channels),
        units=tuple(replace(each, busy=each.busy - cycles * each.running) for each in counters.units),
    )
