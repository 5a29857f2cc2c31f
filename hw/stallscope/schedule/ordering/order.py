"""Orders the actions of a step."""

from stallscope.schedule.lowering.step import Step

from .arrays import order_arrays
from .channels import order_channels
from .dependences import Dependence, Ordering
from .global_memory import order_global_memory
from .stops import check_gaps, print_gaps


def order_step(step: Step) -> Ordering:
    ordering = Ordering(actions=[delay.load for delay in step.delays])
    actions = [placed.action for placed in step.placed]
    order_channels(step, ordering)
    ordering.gaps += [*check_gaps(actions), *print_gaps(actions)]
    order_arrays(step, ordering)
    order_global_memory(step, ordering)
    for delay in step.delays:
        ordering.actions.append(delay.store)
        ordering.gaps.append((delay.load, delay.store, 0))
        ordering.dependences.append(Dependence(delay.store, delay.load, delay.limit, distance=delay.distance))
    return ordering
