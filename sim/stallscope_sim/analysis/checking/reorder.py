"""Swaps unfenced accesses on a ring of channels, runs each swap, and warns of those that hang."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from stallscope.design.errors import Notice, StallscopeError
from stallscope.design.network import Kernel
from stallscope_sim.engine.result import Verdict
from stallscope_sim.simulation import Simulation
from stallscope_sim.simulation.overtaking import channels_on_cycles, channels_on_rings

from .swaps import SourceAccess, swapped, unfenced_runs

# Each swap compiles the model anew.
MOST_SWAPS = 32
# A swap that neither finishes nor hangs in so many times the cycles of the unswapped run is given up.
_MOST_SLOWDOWN = 64


def reorder_warnings(simulation: Simulation, strict_cycles: int) -> Iterator[Notice]:
    """For a design that finishes in strict order, in `strict_cycles`."""
    schedule, tried = simulation.schedule, 0
    seen: set[tuple[Kernel, SourceAccess, SourceAccess]] = set()
    fenced: defaultdict[Kernel, set[SourceAccess]] = defaultdict(set)
    # Cycles go first, in case not all can be tried: there, no depth makes up for a swap.
    suspects = channels_on_cycles(schedule), channels_on_rings(schedule)
    for channels, kernel in product(suspects, schedule.network.kernels):
        for run in unfenced_runs(kernel, channels):
            for first, second in _pairs(run, fenced[kernel]):
                if (kernel, first, second) in seen:
                    continue
                seen.add((kernel, first, second))
                if not (changed := swapped(kernel, first, second)):
                    continue
                if tried == MOST_SWAPS:
                    yield _untried(kernel, second)
                    return
                tried += 1
                verdict = _verdict(simulation, changed, round(_MOST_SLOWDOWN * (strict_cycles + 1000)))
                if verdict == "limit":
                    yield _undecided(kernel, first, second)
                elif verdict != "finished":
                    fenced[kernel].add(second)
                    yield _warning(kernel, first, second)


def _pairs(run: tuple[SourceAccess, ...], fenced: set[SourceAccess]) -> Iterator[tuple[SourceAccess, SourceAccess]]:
    """The nearest first. `fenced` grows meanwhile: one fence, just before an access, parts it from all earlier ones."""
    for position, second in enumerate(run):
        for earlier in reversed(range(position)):
            if run[earlier + 1] in fenced or second in fenced:
                break
            yield run[earlier], second


def _verdict(simulation: Simulation, changed: Kernel, max_cycles: int) -> Verdict:
    network = simulation.program.network
    kernels = tuple(changed if kernel.name == changed.name else kernel for kernel in network.kernels)
    try:
        return simulation.rerun_rearranged(replace(network, kernels=kernels), max_cycles=max_cycles).verdict
    except StallscopeError:
        return "finished"  # Non-blocking accesses may give other values in this order, which is no hang.


def _warning(kernel: Kernel, first: SourceAccess, second: SourceAccess) -> Notice:
    if first == second:
        swap, place = f"the copies of this {first.op} of {first.name}", f"after line {first.where.line}, in its loop"
    else:
        swap = f"this {second.op} of {second.name} and the {first.op} of {first.name} on line {first.where.line}"
        same_line = first.where == second.where
        place = "between them, on lines of their own" if same_line else f"before line {second.where.line}"
    message = (
        f"in kernel {kernel.name!r}, no fence or dependence orders {swap}. A vendor's compiler may swap them, "
        f"and the design then hangs in strict order; put {kernel.language.channel_fence} {place}"
    )
    return Notice("reorder", message, second.where)


def _undecided(kernel: Kernel, first: SourceAccess, second: SourceAccess) -> Notice:
    message = (
        f"with this {second.op} of {second.name} swapped with the {first.op} of {first.name}, a run reached its limit "
        f"on cycles with no verdict; put {kernel.language.channel_fence} between them if their order matters"
    )
    return Notice("reorder-untried", message, second.where)


def _untried(kernel: Kernel, access: SourceAccess) -> Notice:
    message = (
        f"only {MOST_SWAPS} swaps of unfenced accesses were tried, which leaves out this one in kernel {kernel.name!r} "
        f"and those after it; put {kernel.language.channel_fence} between accesses whose order matters"
    )
    return Notice("reorder-untried", message, access.where)
