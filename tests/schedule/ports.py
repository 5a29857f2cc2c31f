"""A design with one input and one output, for tests that time a single kernel."""

import numpy as np

import stallscope as ss
from stallscope.design.resources import Banks
from tests.support.observing import on_both, schedule_of

LATENCY = 20
"""Of global memory, in these tests."""


def with_ports(words, type=ss.i32):
    d = ss.Design(clock_mhz=100)
    return d, d.link("rx", type, data=np.asarray(words)), d.link("tx", type)


def run(d, launches=None, **options):
    """Returns the last compute unit's pipelines, and what model and gateware agree on."""
    schedule = schedule_of(d, banks=Banks(2, None, LATENCY), **options)
    return schedule.units[-1].pipelines, on_both(schedule, launches)
