"""The calls of a test bench as a host. Each process starts on a call as soon as it has ended the one before."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from stallscope.design.errors import Source
from stallscope.design.resources import Buffer, Words
from stallscope.schedule import launch_arguments
from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.result import Thing
from stallscope_sim.host.api import Host, command_thing
from stallscope_sim.host.exits import Exits
from stallscope_sim.host.launch import Launch
from stallscope_sim.host.state import Command, QueueState, Transfer


class Call(NamedTuple):
    values: dict[str, int]
    """The bits of the parameters that are passed by value."""
    contents: dict[Buffer, Words]
    """Of the ports whose memory the test bench has changed since the call before."""


def launches_of(schedule: Schedule, call: Call) -> list[Launch]:
    launches = []
    for position, plan in enumerate(schedule.kernels):
        if not plan.kernel.autorun:
            values = [call.values[each.name] for each in plan.kernel.parameters]
            launches.append(Launch(position, launch_arguments(schedule, position, values), (1, 1, 1), (), (), values))
    return launches


def replay(calls: Sequence[Call], where: Source, host: Host) -> None:
    """A port's memory changes only between the launches that use it."""
    api, schedule = host._calls, host._driver.schedule
    queue, users = QueueState(Thing("queue", "calls"), out_of_order=True), _users(schedule)
    exits, latest = [Exits(plan) for plan in schedule.kernels], dict[int, Command]()

    def submit(kind: str, name: str, work: Launch | Transfer, needs: list[Command]) -> Command:
        command = Command(thing=command_thing(kind, name), where=where, kind=kind, name=name, queue=queue, work=work)
        api.submit(command, needs, blocking=False)
        return command

    for buffer, words in calls[0].contents.items():
        api.preload(buffer, 0, words)
    for number, call in enumerate(calls):
        needs = defaultdict[int, list[Command]](list, {kernel: [command] for kernel, command in latest.items()})
        for buffer, words in call.contents.items() if number else ():
            earlier = [latest[kernel] for kernel in users[buffer] if kernel in latest]
            write = submit("write", buffer.name, Transfer(buffer, 0, buffer.count, words, crossings=0), earlier)
            for kernel in users[buffer]:
                needs[kernel].append(write)
        for launch in launches_of(schedule, call):
            if not (number and exits[launch.kernel].has_none(launch.arguments)):
                name = schedule.kernels[launch.kernel].kernel.name
                latest[launch.kernel] = submit("launch", name, launch, needs[launch.kernel])


def _users(schedule: Schedule) -> dict[Buffer, list[int]]:
    buffers, users = {each.name: each for each in schedule.network.buffers}, defaultdict[Buffer, list[int]](list)
    for position, plan in enumerate(schedule.kernels):
        shared = (access.memory for unit in plan.units for access in schedule.units[unit].shared_accesses)
        for name in {memory.name for memory in (*plan.read, *plan.written, *shared)}:
            users[buffers[name]].append(position)
    return users
