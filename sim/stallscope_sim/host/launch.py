"""Checks a launch's arguments and sizes, and turns them into what an engine takes."""

import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from stallscope.builder import as_word, resolve
from stallscope.builder.members import Member, Role
from stallscope.design.errors import Source, StallscopeError
from stallscope.design.network import Kernel, Parameter, Start
from stallscope.design.resources import Buffer, Pointer, alias_class
from stallscope.design.spelling import no_such
from stallscope.design.types import Float, Int, Struct, Type, byte_size
from stallscope.frontend.python.caller import blaming
from stallscope.frontend.python.handles import BufferHandle
from stallscope.schedule import launch_arguments
from stallscope.schedule.layout import stride_of
from stallscope.schedule.plan import KernelPlan, Schedule
from stallscope_sim.engine.arguments import whole_number
from stallscope_sim.engine.wording import counted

from .work_sizes import Size, WorkRange, work_dim, work_sizes

_Buffers: TypeAlias = tuple[Buffer, ...]


class Launch(NamedTuple):
    kernel: int
    """A position in `Schedule.kernels`."""
    arguments: Sequence[int]
    groups: Size
    read: _Buffers
    written: _Buffers
    values: Sequence[int | Buffer | None] = ()
    """For the kernel's parameters. None is a null pointer."""
    repeats: int = 1
    """A task that is launched over a range runs once for each work-item."""
    program: object = None
    """What a host program's launch needs on the device. Launches of two programs do not run together."""
    work_range: WorkRange | None = None
    """Of such a launch, whose `arguments` come only once its buffers have their places."""


class Binder:
    """Finds the schedule's kernels and buffers behind the objects that a host passes."""

    def __init__(self, schedule: Schedule, *, intel_sizes: bool = False) -> None:
        self._schedule, self._intel_sizes = schedule, intel_sizes
        self._positions = {plan.kernel.name: position for position, plan in enumerate(schedule.kernels)}
        self._uses: dict[tuple[int, _Buffers], tuple[_Buffers, _Buffers]] = {}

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
        name, parameters = plan.kernel.name, plan.kernel.declared_parameters
        if plan.kernel.autorun:
            raise StallscopeError(f"kernel {name!r} is autorun and starts by itself; remove this launch")
        arguments = _without_pipes(plan.kernel, arguments)
        if len(arguments) != len(parameters):
            names = f" ({', '.join(parameter.name for parameter in parameters)})" if parameters else ""
            wanted = counted(len(parameters), "argument")
            raise StallscopeError(f"kernel {name!r} takes {wanted}{names}, but the launch gives {len(arguments)}")
        with blaming(where):
            values = [self._value(plan.kernel, *pair) for pair in zip(parameters, arguments, strict=True)]
        if len(values) < len(plan.kernel.parameters):
            values.append(work_dim(global_size))
        binding = position, tuple([value for value in values if isinstance(value, Buffer)])
        read, written = self._uses.get(binding) or self._uses.setdefault(binding, buffers_used(plan, values))
        as_intel = self._intel_sizes and plan.kernel.language.follows_runtimes_sizes
        sizes = work_sizes(plan.kernel, global_size, local_size, as_intel=as_intel, repeats_tasks=as_intel)
        bits = launch_arguments(self._schedule, position, values, sizes.local, sizes.groups)
        return Launch(position, bits, sizes.groups, read, written, values, sizes.repeats)

    def start(self, start: Start) -> tuple[Kernel, Launch]:
        """A launch of a design that has no host."""
        kernel = self._schedule.kernels[self._position(start.kernel)].kernel
        buffers = {buffer.name: BufferHandle(buffer) for buffer in self._schedule.network.buffers}
        arguments = [buffers[each] if isinstance(each, str) else each for each in start.arguments]
        with blaming(kernel.where):
            return kernel, self.launch(start.kernel, arguments, start.global_size, start.local_size, kernel.where)

    def _position(self, handle: object) -> int:
        if isinstance(handle, str):
            if handle not in self._positions:
                raise StallscopeError(no_such("kernel", handle, self._positions))
            return self._positions[handle]
        kernel = resolve(handle)
        if not isinstance(kernel, Kernel):
            raise StallscopeError(f"launch takes a kernel from @d.kernel, or its name, not {_describe(handle)}")
        position = self._positions.get(kernel.name)
        # Merging channel calls makes a copy of a kernel, which shares the original's place.
        if position is None or self._schedule.kernels[position].kernel.where is not kernel.where:
            raise StallscopeError(f"kernel {kernel.name!r} is not part of this design; define it in design()")
        return position

    def _value(self, kernel: Kernel, parameter: Parameter | Pointer, argument: object) -> int | Buffer:
        what = f"argument '{parameter.name}' of kernel '{kernel.name}'"
        wanted = parameter.type
        if isinstance(parameter, Pointer):
            buffer = self.buffer(argument, what)
            takes_any = kernel.language.pointers_take_any_buffer
            if buffer.type != wanted and not (takes_any and _has_same_bytes(buffer.type, wanted)):
                sizes = f"; declare it with elements of {byte_size(wanted)} bytes, C's padding included"
                raise StallscopeError(
                    f"{what} needs a buffer of {wanted}, but {buffer.name!r} holds {buffer.type}" + sizes * takes_any
                )
            if moved := _moved_field(buffer.type, wanted):
                raise StallscopeError(
                    f"{what} needs a buffer of {wanted}, but {buffer.name!r} has its field '{moved}' in another "
                    "place; declare its fields in the same order, C's padding included"
                )
            return buffer
        if parameter.is_local_size:
            return local_bytes(parameter, argument, what)
        if isinstance(wanted, Int) and not wanted.holds and isinstance(argument, int):
            if not wanted.least <= argument <= wanted.most:
                raise StallscopeError(f"{what} is {wanted}, from {wanted.least} to {wanted.most}, not {argument}")
            return argument % (1 << wanted.bits)
        is_list = isinstance(argument, list | tuple) or getattr(argument, "ndim", 0) > 0
        if resolve(argument) is not None or (is_list and isinstance(wanted, Int | Float)):
            raise StallscopeError(f"{what} must be a value of type {wanted}, not {_describe(argument)}")
        return int.from_bytes(as_word(wanted, argument, what).tobytes(), "little")


def _without_pipes(kernel: Kernel, arguments: Sequence[object]) -> Sequence[object]:
    """A host may leave a kernel's pipes out, or hold their places with None."""
    if len(arguments) != len(kernel.declared_parameters) + len(kernel.pipe_positions):
        return arguments
    for position in kernel.pipe_positions:
        if arguments[position] is not None:
            raise StallscopeError(
                f"argument {position + 1} of kernel {kernel.name!r} is a pipe, which its name connects; pass None"
            )
    return [each for position, each in enumerate(arguments) if position not in kernel.pipe_positions]


def local_bytes(parameter: Parameter, size: object, what: str) -> int:
    """What a `__local` pointer gets. As in Intel's runtime, a size is from 1 to what the kernel was compiled for."""
    most = parameter.local_bytes or 0
    given = most if size is None else whole_number(size, f"{what} is a __local pointer, so its size in bytes", least=1)
    if given > most:
        raise StallscopeError(
            f"{what} asks for {given:,} bytes of local memory, but the kernel has {most:,} for it; ask for less, or "
            f"declare '{parameter.name}' with __attribute__((local_mem_size({1 << (given - 1).bit_length()})))"
        )
    return given


def _has_same_bytes(held: Type, wanted: Type) -> bool:
    """Whether a pointer finds the bytes of a buffer where C would. A bank pads each element to a power of two."""
    if all(type.bits == 8 * stride_of(type) for type in (held, wanted)) or held.bits == wanted.bits:
        return True
    # What the buffer's struct leaves out at its end is C's padding, and the bank's too.
    return stride_of(held) == stride_of(wanted) and any(
        _places(held, role) == _places(wanted, role) for role in (Role.DATA, Role.SPARE_LANE)
    )


def _places(type: Type, up_to: Role) -> list[tuple[int, int]]:
    return [(each.offset, each.type.bits) for each in Member(type).scalars if each.role <= up_to]


@functools.lru_cache(maxsize=256)
def _moved_field(held: Type, wanted: Type) -> str | None:
    """A field that both types name, but not at the same bits, so that the kernel would read another for it."""
    pairs = [(Member(held), Member(wanted))]
    for ours, theirs in pairs:
        if ours.offset != theirs.offset and ours.role is Role.DATA:
            return ".".join(map(str, ours.path))
        namesakes = {member.path: member for member in theirs.members if isinstance(theirs.type, Struct)}
        pairs += [(member, namesakes[member.path]) for member in ours.members if member.path in namesakes]
    return None


def _describe(handle: object) -> str:
    found = resolve(handle)
    return f"{type(found).__name__.lower()} {found.name!r}" if found else f"a value of type {type(handle).__name__}"


def buffers_used(plan: KernelPlan, values: Sequence[int | Buffer | None]) -> tuple[_Buffers, _Buffers]:
    """The buffers that a launch reads, and those that it writes.

    The schedule reorders accesses that go by different names, so a written buffer under two names is refused.
    """
    used = plan.read | plan.written
    bound: dict[Buffer | Pointer, Buffer] = {memory: memory for memory in used if isinstance(memory, Buffer)}
    for parameter, value in zip(plan.kernel.parameters, values, strict=False):
        if isinstance(parameter, Pointer) and isinstance(value, Buffer) and parameter in used:
            bound[parameter] = value
    if len(set(bound.values())) < len(bound):
        for one, other in itertools.combinations(bound, 2):
            if bound[one] is bound[other] and plan.written & {one, other} and alias_class(one) != alias_class(other):
                ways = (f"as {way.name!r}" if isinstance(way, Pointer) else "directly" for way in (one, other))
                raise StallscopeError(
                    f"kernel {plan.kernel.name!r} would write buffer {bound[one].name!r} while using it both "
                    f"{' and '.join(ways)}; pass separate buffers, or {plan.kernel.language.allow_aliasing}"
                )
    return (
        tuple(bound[each] for each in plan.read if each in bound),
        tuple(bound[each] for each in plan.written if each in bound),
    )
