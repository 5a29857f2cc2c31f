"""What all `clEnqueue` calls share: the wait list, the event, and the submission."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from stallscope_sim.host.api import command_thing
from stallscope_sim.host.launch import Launch
from stallscope_sim.host.state import Command, Signal, Transfer

from .entries import words_of
from .objects import Event, InContext, Mem, Queue
from .platform import Call
from .status import Status, require

_COMMANDS = """
ndrange task native read write copy read_image write_image copy_image image_to_buffer buffer_to_image map map_image
unmap marker acquire_gl release_gl read_rect write_rect copy_rect user barrier migrate fill fill_image svm_free
svm_memcpy svm_fill svm_map svm_unmap svm_migrate
"""
COMMAND_TYPES = {name: number for number, name in enumerate(_COMMANDS.split(), 0x11F0)}
_USERS_TO_PRUNE = 64


class Order(NamedTuple):
    """Where a command goes, and who is to know of it."""

    call: Call
    queue: Queue
    wait_for: Sequence[Signal]
    event: int
    """The address for its event's handle."""

    def submit(
        self,
        kind: str,
        name: str = "",
        work: Launch | Transfer | None = None,
        *,
        type: str = "",
        uses: Iterable[Mem] = (),
        blocking: int = False,
    ) -> Command:
        """`kind` is as the timeline shows it, and `type` a key of `COMMAND_TYPES` if that differs."""
        call, queue = self.call, self.queue
        command = Command(
            thing=command_thing(kind, name), where=call.where, kind=kind, name=name, queue=queue.state, work=work
        )
        for whole in (each.whole for each in uses):
            whole.is_touched = True
            if len(whole.users) >= _USERS_TO_PRUNE and whole.users[len(whole.users) // 2].end is not None:
                whole.users = [each for each in whole.users if each.end is None]
            whole.users.append(command)
        if self.event:
            event = Event(owner=queue, context=queue.context, signal=command, type=COMMAND_TYPES[type or kind])
            call.memory.write(self.event, words_of(call.added(event)))
        call.platform.calls.submit(command, self.wait_for, bool(blocking))
        if blocking:
            check_not_failed([command])
        return command


def order_of(call: Call, queue: Queue, count: int, events: int, event: int, *objects: InContext) -> Order:
    wait_for: list[Event] = []
    if count or events:
        require(count and events, "give both a number of events and their list", Status.INVALID_EVENT_WAIT_LIST)
        find = call.platform.find
        wait_for = [find(Event, each, Status.INVALID_EVENT_WAIT_LIST) for each in call.memory.numbers(events, count)]
    for each in (*wait_for, *objects):
        require(each.context is queue.context, "its objects are of several contexts", Status.INVALID_CONTEXT)
    return Order(call, queue, [each.signal for each in wait_for], event)


def check_not_failed(signals: Iterable[Signal]) -> None:
    failed = any(each.failure for each in signals)
    require(not failed, "a user event was given a negative status", Status.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
