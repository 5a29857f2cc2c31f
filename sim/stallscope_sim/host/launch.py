"""Checks a launch's arguments and sizes, and turns them into what an engine takes."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from stallscope.builder import as_words, resolve
from stallscope.design.errors import Source, StallscopeError
from stallscope.design.network import Kernel, Parameter
from stallscope.design.resources import Buffer, Pointer
from stallscope.design.types import Int
from stallscope.schedule import launch_arguments
from stallscope.schedule.plan import KernelPlan, Schedule
from stallscope_sim.engine.wording import counted, no_such

Size: TypeAlias = tuple[int, int, int]
Buffers: TypeAlias = tuple[Buffer, ...]

_ONE = (1, 1, 1)
_LARGEST_SIZE = 2**31 - 1
_LARGEST_DEFAULT_GROUP = 256


@dataclass(frozen=True, slots=True)
class Launch:
    kernel: int
    """A position in `Schedule.kernels`."""
    arguments: Sequence[int]
    groups: Size
    read: Buffers
    written: Buffers


class Binder:
    """Finds the schedule's kernels and buffers behind the objects that a host passes."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._positions = {plan.kernel.name: position for position, plan in enumerate(schedule.kernels)}
        self._uses: dict[tuple[int, Buffers], tuple[Buffers, Buffers]] = {}

    def buffer(self, handle: object, what: str) -> Buffer:
        buffer = resolve(handle)
        if not isinstance(buffer, Buffer):
            raise StallscopeError(f"{what} must be a buffer from d.buffer(), not {_describe(handle)}")
        if buffer not in self._schedule.memory.placements:
            raise StallscopeError(f"buffer {buffer.name!r} is not part of this design; make it in design()")
        return buffer

    def launch(
        self, kernel: object, arguments: Sequence[object], global_size: object, local_size: object, where: Source
    ) -> Launch:
        position = self._position(kernel)
        plan = self._schedule.kernels[position]
        name, parameters = plan.kernel.name, plan.kernel.parameters
        if plan.kernel.autorun:
            raise StallscopeError(f"kernel {name!r} is autorun and starts by itself; remove this launch")
        if len(arguments) != len(parameters):
            names = f" ({', '.join(parameter.name for parameter in parameters)})" if parameters else ""
            wanted = counted(len(parameters), "argument")
            raise StallscopeError(f"kernel {name!r} takes {wanted}{names}, but the launch gives {len(arguments)}")
        values = [self._value(name, *pair, where) for pair in zip(parameters, arguments, strict=True)]
        binding = position, tuple([value for value in values if isinstance(value, Buffer)])
        read, written = self._uses.get(binding) or self._uses.setdefault(binding, _buffers_used(plan, values))
        local, groups = _work_sizes(plan.kernel, global_size, local_size)
        return Launch(
            position, launch_arguments(self._schedule, position, values, local, groups), groups, read, written
        )

    def _position(self, handle: object) -> int:
        if isinstance(handle, str):
            if handle not in self._positions:
                raise StallscopeError(no_such("kernel", handle, self._positions))
            return self._positions[handle]
        kernel = resolve(handle)
        if not isinstance(kernel, Kernel):
            raise StallscopeError(f"launch takes a kernel from @d.kernel, or its name, not {_describe(handle)}")
        position = self._positions.get(kernel.name)
        if position is None or self._schedule.kernels[position].kernel is not kernel:
            raise StallscopeError(f"kernel {kernel.name!r} is not part of this design; define it in design()")
        return position

    def _value(self, kernel: str, parameter: Parameter | Pointer, argument: object, where: Source) -> int | Buffer:
        what = f"argument '{parameter.name}' of kernel '{kernel}'"
        wanted = parameter.type
        if isinstance(parameter, Pointer):
            buffer = self.buffer(argument, what)
            if buffer.type != wanted:
                raise StallscopeError(f"{what} needs a buffer of {wanted}, but {buffer.name!r} holds {buffer.type}")
            return buffer
        if isinstance(wanted, Int) and isinstance(argument, int):
            if not wanted.least <= argument <= wanted.most:
                raise StallscopeError(f"{what} is {wanted}, from {wanted.least} to {wanted.most}, not {argument}")
            return argument % (1 << wanted.bits)
        if resolve(argument) is not None:
            raise StallscopeError(f"{what} must be a value of type {wanted}, not {_describe(argument)}")
        return int.from_bytes(as_words(wanted, [argument], what, where).tobytes(), "little")


def whole_number(value: object, what: str, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise StallscopeError(f"{what} must be a whole number from {least} up, not {value!r}")
    return int(value)


def _describe(handle: object) -> str:
    found = resolve(handle)
    return f"{type(found).__name__.lower()} {found.name!r}" if found else f"a value of type {type(handle).__name__}"


def _buffers_used(plan: KernelPlan, values: Sequence[int | Buffer]) -> tuple[Buffers, Buffers]:
    """Those read and those written. The schedule reorders accesses that go by different names, so none may alias."""
    used = plan.read | plan.written
    bound: dict[Buffer | Pointer, Buffer] = {memory: memory for memory in used if isinstance(memory, Buffer)}
    for parameter, value in zip(plan.kernel.parameters, values, strict=True):
        if isinstance(parameter, Pointer) and isinstance(value, Buffer) and parameter in used:
            bound[parameter] = value
    if len(set(bound.values())) < len(bound):
        for one, other in itertools.combinations(bound, 2):
            if bound[one] is bound[other] and plan.written & {one, other} and not _may_alias(one, other):
                ways = (f"as {way.name!r}" if isinstance(way, Pointer) else "directly" for way in (one, other))
                raise StallscopeError(
                    f"kernel {plan.kernel.name!r} would write buffer {bound[one].name!r} while using it both "
                    f"{' and '.join(ways)}; pass separate buffers, or use one name for it in the kernel"
                )
    return tuple(bound[memory] for memory in plan.read), tuple(bound[memory] for memory in plan.written)


def _may_alias(one: Buffer | Pointer, other: Buffer | Pointer) -> bool:
    return isinstance(one, Pointer) and isinstance(other, Pointer) and None is not one.alias_set == other.alias_set


def _work_sizes(kernel: Kernel, global_size: object, local_size: object) -> tuple[Size, Size]:
    """The size of a work-group, and the number of groups."""
    if global_size is None and kernel.ndrange:
        raise StallscopeError(f"kernel {kernel.name!r} is an NDRange kernel; give its launch a global_size")
    if global_size is None and local_size is None:
        return _ONE, _ONE
    items = (1,) if global_size is None else _dimensions(global_size, "global_size", least=0)
    if not kernel.ndrange and math.prod(items) > 1:
        raise StallscopeError(
            f"kernel {kernel.name!r} never calls ss.global_id(), so it is a task and runs once; remove global_size"
        )
    local = _default_group(items) if local_size is None else _dimensions(local_size, "local_size", least=1)
    if len(local) != len(items):
        raise StallscopeError(f"local_size {local_size} must have as many dimensions as global_size {global_size}")
    if any(total % size for total, size in zip(items, local, strict=True)):
        raise StallscopeError(f"local_size {local_size} must divide global_size {global_size or 1}")
    return _in_three(local), _in_three([total // size for total, size in zip(items, local, strict=True)])


def _dimensions(size: object, what: str, least: int) -> tuple[int, ...]:
    listed = size if isinstance(size, tuple | list) else (size,)
    if not 1 <= len(listed) <= 3:
        raise StallscopeError(f"{what} must have 1, 2 or 3 dimensions, not {len(listed)}")
    sizes = tuple(whole_number(extent, what, least) for extent in listed)
    if max(sizes) > _LARGEST_SIZE:
        raise StallscopeError(f"{what} can be at most {_LARGEST_SIZE}, not {max(sizes)}; split the launch")
    return sizes


def _default_group(items: Sequence[int]) -> tuple[int, ...]:
    group: list[int] = []
    for total in items:
        room = min(_LARGEST_DEFAULT_GROUP // math.prod(group), total or 1)
        group.append(next(size for size in range(room, 0, -1) if total % size == 0))
    return tuple(group)


def _in_three(sizes: Sequence[int]) -> Size:
    x, y, z = (*sizes, 1, 1)[:3]
    return x, y, z
