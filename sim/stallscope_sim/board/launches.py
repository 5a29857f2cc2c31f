"""What a board launches by itself, and when those launches ended."""

import dataclasses

from stallscope.gateware.board.board_map import FirstLaunch
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.protocol import Counters, Stop
from stallscope_sim.host.execution import check_runs_without_host, starts_of
from stallscope_sim.host.launch import Binder

# One cycle to the dispatcher, and one to the compute unit.
_LAUNCH_CYCLES = 2


def first_launches(schedule: Schedule) -> list[FirstLaunch] | None:
    """The launches that the bitstream of a design with no host function makes by itself.

    It is None if `stallscope board` must make them: a launch is empty, a kernel has two, or there is none to make.
    """
    check_runs_without_host(schedule)
    binder = Binder(schedule)
    launches = [binder.start(start)[1] for start in starts_of(schedule.network)]
    if any(0 in launch.groups for launch in launches) or len({launch.kernel for launch in launches}) < len(launches):
        return None
    if not launches and not all(kernel.autorun for kernel in schedule.network.kernels):
        return None
    return [FirstLaunch(launch.kernel, launch.arguments, launch.groups) for launch in launches]


def stops_up_to(last: Stop, schedule: Schedule, counters: Counters) -> list[Stop]:
    """The stops that an engine would have made at each launch's end, given the board's only stop, `last`.

    Every launch began in cycle 0 and started one unit a cycle, so its units' running times tell when it ended.
    """
    ends: dict[int, tuple[int, ...]] = {}
    for kernel in last.ended:
        units = enumerate(counters.units[unit] for unit in schedule.kernels[kernel].units)
        cycle = _LAUNCH_CYCLES + max(number + unit.busy for number, unit in units if unit.launches)
        ends[cycle] = (*ends.get(cycle, ()), kernel)
    last = dataclasses.replace(last, ended=ends.pop(last.cycle, ()))
    return [*(Stop(cycle, kernels) for cycle, kernels in sorted(ends.items())), last]
