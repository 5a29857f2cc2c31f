"""From the lowered code of the top function to the kernels, channels and buffers of a design."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from stallscope.design import limits
from stallscope.design.editing import kernel_with_channels
from stallscope.design.errors import Notice, Source, StallscopeError
from stallscope.design.expressions import Expressions
from stallscope.design.network import Kernel, Language
from stallscope.design.reported import VendorReport
from stallscope.design.resources import Array, Buffer, Channel, Memory, Words
from stallscope.design.statements import Effect, Load, Loop, LoopKind, Read, Statement, Write, uses_of, walk
from stallscope.design.types import BOOL, byte_size
from stallscope.design.values import Op, Value, reachable
from stallscope.frontend.c.lowering.context import UnitContext
from stallscope.frontend.c.memory.bits import part
from stallscope.frontend.c.memory.dead_code import without_dead_code
from stallscope.frontend.c.memory.fusion import FusionPragmas
from stallscope.frontend.c.memory.passes import Draft, run_passes
from stallscope.frontend.c.memory.rewriting import Rewriter, Statements
from stallscope.frontend.c.memory.storage import Address, Fetch, Put, Storage

from .arithmetic import with_strides_known, with_sums_balanced
from .dataflow.handover import Handovers
from .dataflow.ownership import Owners, Ownership, Process
from .dataflow.projection import Projection
from .dataflow.sharing import Sharing
from .environment import ALWAYS, HlsEnvironment
from .members import dimensions
from .memories import Binding, Partition, on_chip, with_contention, with_handovers, with_write_response
from .naming import Names, final_channels
from .ports import BY_POINTER, Contents, Port
from .project import Project
from .reported import as_built, with_stages_named
from .scopes import Said, Scopes
from .streams import with_sizes_at_own_ends
from .tables import with_tables
from .tuning import tuned, with_allocations

HLS = Language(
    pointers_take_any_buffer=True,
    has_link_data=False,
    channel_fence="ap_wait()",
    handover_fence="ap_wait()",
    on_missed_ii="#pragma HLS pipeline asks for {ii}, and Vitis would warn of an II violation",
)

_MEBIBYTE = 1 << 20
_BUNDLE_BYTES = (1 << 32) - _MEBIBYTE
"""What the pointers of an exported bundle share. Below 4 GiB, addresses keep the 32 bits that they have in a run."""


@dataclass(frozen=True)
class HlsDesign:
    kernels: tuple[Kernel, ...]
    channels: tuple[Channel, ...]
    buffers: tuple[Buffer, ...]
    """That of a port has the port's name."""
    ports: tuple[Port, ...]
    """In the order of the top function's parameters, and then its result."""
    notices: tuple[Notice, ...]
    where: Source


class Elaboration:
    def __init__(
        self, unit: UnitContext, environment: HlsEnvironment, scopes: Scopes, project: Project, where: Source
    ) -> None:
        self._unit, self._values, self._environment = unit, unit.values, environment
        self._scopes, self._project, self._where = scopes, project, where
        self._ports = [environment.ports[at] for at in sorted(environment.ports)]
        self._names = Names(port.name for port in self._ports)
        self._memories: dict[Memory, Memory] = {}
        self._partitions: dict[Array | Source, Partition] = {}
        self._buffers: list[Buffer] = []

    def design(self, contents: Contents, report: VendorReport | None) -> HlsDesign:
        unit, values, environment = self._unit, self._values, self._environment
        body = with_tables(values, _Arguments(values, self._ports).block(tuple(unit.body.statements)))
        body = without_dead_code(with_strides_known(values, body), is_last=False)
        given = {port: contents(port) for port in self._ports if port.is_memory}
        if self._project.exported_memory in ("", "axi"):
            _share_address_space(given, body)
        for port, words in given.items():
            self._add_port(port, body, words)
        owners, top = Owners(), Process(self._project.top or "", self._where)
        handovers = Handovers(unit, environment, owners, self._project)
        body = Ownership(values, self._scopes, owners, handovers).divided(body, top)
        for statement in handovers.needless():
            del owners[statement]
        sharing = Sharing(unit, environment, body, owners, handovers)
        for storage, shared in sharing.buffers.items():
            self._add_shared(storage, shared)
        self._partitions |= {each.where: self._partition(each, ()) for each in environment.on_arrays}

        projection = Projection(sharing.moved(body), owners, values.true, self._channel_for)
        limits.checked_count(len(projection.processes), "the number of processes", 0, limits.KERNELS, self._where)
        names = Names()
        kernels = [self._kernel(names.new(each.name), each.where, projection.of(each)) for each in projection.processes]
        used = {each.channel for kernel in kernels for each in walk(kernel.units[0]) if isinstance(each, Read | Write)}
        streams = (stream for channel, stream in environment.streams.all.items() if channel in used or channel.link)
        final = as_built(final_channels(streams, self._names, unit.file.compiler, self._project.all_depths), report)
        if report:
            kernels = [replace(each, units=(with_stages_named(each.units[0], final),)) for each in kernels]
        for port in self._ports:
            port.channels = [final[each] for each in port.channels]
        return HlsDesign(
            tuple(kernel_with_channels(each, final) for each in with_handovers(kernels)),
            tuple(new for old, new in final.items() if old in used),
            tuple(self._buffers),
            tuple(self._ports),
            tuple(unit.file.notices),
            self._where,
        )

    def _add_port(self, port: Port, body: Statements, given: int | Words | None) -> None:
        storage, accesses = port.storage, _accesses(port, body)
        port.is_read, port.is_written = (any(isinstance(each, kind) for each in accesses) for kind in (Fetch, Put))
        if self._project.exported_memory == "axi" and port.shape and not port.bundle:
            message = (
                f"'{port.name}' stays on chip, as --memory axi moves only m_axi ports: "
                f"give it #pragma HLS interface m_axi port={port.name}"
            )
            self._unit.warn("stays-on-chip", message, storage.where)
        if not port.count and given is None and (beyond := _beyond_first_element(port, body)):
            raise StallscopeError(
                f"nothing says how many elements '{port.name}' has, which co-simulation needs too: declare it as an "
                f"array, add depth= to its #pragma HLS interface or, with no test bench, give --arg {port.name}=COUNT",
                beyond.where,
            )
        words = None if isinstance(given, int | None) else given
        port.count = max(port.count or 1, (given or 0) if isinstance(given, int | None) else len(given))
        words = None if words is None else np.pad(words, ((0, port.count - len(words)), (0, 0)))
        # AXI has channels of their own for writes.
        bank = f"{port.bundle} writes" if port.bundle and not port.is_read else port.bundle
        self._add_buffer(
            storage,
            Buffer(port.name, storage.element, port.count, bank, storage.where, words, bundle=port.bundle),
            port.shape,
            storage,
        )

    def _add_shared(self, storage: Storage, shared: Storage) -> None:
        stride, debug = byte_size(shared.element), self._unit.file.module.debug
        words = (
            np.frombuffer(storage.initial, np.uint8).reshape(-1, stride)
            if storage.initial and any(storage.initial)
            else None
        )
        buffer = Buffer(
            self._names.new(storage.name), shared.element, shared.size // stride, None, storage.where, words
        )
        shape, type = list[int](), debug.fields(storage.variable).get("type", "null")
        while (fields := debug.bare(type)).get("tag") == "DW_TAG_array_type":
            shape, type = shape + dimensions(debug, fields), fields["baseType"]
        self._add_buffer(shared, buffer, tuple(shape) if shared.element == storage.element and shape else (0,), storage)

    def _add_buffer(self, storage: Storage, buffer: Buffer, shape: tuple[int, ...], declared: Storage) -> None:
        assert storage.pointer
        if storage.pointer.is_on_chip:
            if buffer.count * byte_size(buffer.type) > limits.ARRAY_BYTES:
                message = f"'{buffer.name}' needs more than {limits.ARRAY_BYTES:,} bytes on chip: make it an m_axi port"
                raise StallscopeError(message, buffer.where)
            buffer = replace(buffer, bank=f"RAM {buffer.name}", is_on_chip=True)
            self._memories[storage.pointer] = array = on_chip(buffer)
            self._partitions[array] = self._partition(declared, shape)
        else:
            self._memories[storage.pointer] = buffer
        self._buffers.append(buffer)

    def _partition(self, storage: Storage, shape: tuple[int, ...]) -> Partition:
        said = self._environment.on_arrays.get(storage, ())
        cuts = [each for each in said if each.pragma.name in ("array_partition", "array_reshape")]
        interfaces = self._scopes.interfaces.get(storage.name, ()) if storage.pointer else ()
        return Partition(shape, cuts, [each for each in (*said, *interfaces) if each not in cuts])

    def _said_of_memories(self, statements: list[Statement]) -> Iterator[Said]:
        """All `m_axi` ports have one latency, so what is said of any holds for every process."""
        arrays = (each.memory for each in statements if isinstance(each, Load) and isinstance(each.memory, Array))
        for array in dict.fromkeys(arrays):
            if partition := self._partitions.get(array if array.buffer else array.where):
                yield from partition.bindings
        yield from (said for port in self._ports if port.bundle for said in self._scopes.interfaces.get(port.name, ()))

    def _channel_for(self, maker: Statement, value: Value, user: Process) -> Channel:
        if user.is_task:
            raise StallscopeError(_TASK_INPUT.format(user.name), user.where)
        channel = Channel(f"to_{user.name}", value.type, 0, maker.where)
        return self._environment.streams.add(channel, value.type, "", 0).channel

    def _kernel(self, name: str, where: Source, body: Statements) -> Kernel:
        values, compiler = self._values, self._unit.file.compiler
        values.where, body = where, with_sizes_at_own_ends(values, body)
        # Vitis does not bank a memory as freely as `find_contention` assumes.
        draft = Draft(body, values, replace(compiler, ram_ports=0), False, False, lambda same: same, FusionPragmas())
        try:
            body = with_sums_balanced(values, Binding(values, self._memories).block(run_passes(draft)))
        except StallscopeError as error:
            raise StallscopeError(error.message, error.where or values.where) from None
        body = with_contention(body, compiler.ram_ports, self._partitions) if compiler.ram_ports else body
        body = with_allocations(body, self._scopes.in_functions)
        statements = list(walk(body))
        compiler = tuned(compiler, body, self._scopes.in_functions, self._said_of_memories(statements), self._unit.warn)
        body = with_write_response(values, body, compiler.store_acknowledgement)
        if len(statements) > limits.UNROLLED_STATEMENTS:
            message = f"'{name}' has more than {limits.UNROLLED_STATEMENTS:,} accesses once it is unrolled"
            raise StallscopeError(f"{message}: pipeline an inner loop", where)
        asked = {
            value.detail
            for value in reachable(value for each in statements for value in uses_of(each))
            if value.op is Op.ARGUMENT
        }
        parameters = tuple(port.parameter for port in self._ports if port.parameter and port.name in asked)
        is_task = any(isinstance(each, Loop) and each.kind is LoopKind.RESTART for each in body)
        if is_task and parameters:
            raise StallscopeError(_TASK_INPUT.format(name), where)
        return Kernel(
            name=name,
            where=where,
            parameters=parameters,
            units=(body,),
            autorun=is_task,
            language=HLS,
            compiler=compiler,
        )


def _accesses(port: Port, body: Statements) -> list[Fetch | Put]:
    return [each for each in walk(body) if isinstance(each, Fetch | Put) and each.address.storage is port.storage]


def _beyond_first_element(port: Port, body: Statements) -> Fetch | Put | None:
    size, accesses = byte_size(port.storage.element), _accesses(port, body)
    return next((each for each in accesses if each.address.terms or each.address.offset + each.size > size), None)


def _share_address_space(given: dict[Port, int | Words | None], body: Statements) -> None:
    """Gives a count to each `m_axi` pointer that the user has not sized. To Vitis, `depth=` bounds no hardware."""
    unsized = [
        port
        for port, words in given.items()
        if port.bundle and port.passing == BY_POINTER and words is None and _beyond_first_element(port, body)
    ]
    sharers, taken = Counter(port.bundle for port in unsized), Counter[str | None]()
    strides = {port: 1 << (byte_size(port.storage.element) - 1).bit_length() for port in given}
    for port, words in given.items():
        if port not in unsized:
            count = (words or 0) if isinstance(words, int | None) else len(words)
            taken[port.bundle] += max(port.count or 1, count) * strides[port]
    for port in unsized:
        # If the others fill the 4 GiB, addresses are wide anyway.
        free = _BUNDLE_BYTES - taken[port.bundle] * (2 * taken[port.bundle] < _BUNDLE_BYTES)
        given[port] = free // sharers[port.bundle] // _MEBIBYTE * _MEBIBYTE // strides[port]


_TASK_INPUT = "task '{}' runs from reset, so it cannot take a value that a call gives: send that through a stream"


class _Arguments(Rewriter):
    """Reads each parameter that is passed by value from the launch, and lets endless loops be so again."""

    def __init__(self, values: Expressions, ports: list[Port]) -> None:
        super().__init__(values)
        self.new[values.argument(BOOL, ALWAYS)] = values.true
        self._given = {
            port.storage: values.argument(port.parameter.type, port.name) for port in ports if port.parameter
        }

    def effect(self, effect: Effect, original: Effect) -> None:
        if isinstance(effect, Fetch) and (given := self._given.get(effect.address.storage)):
            if not effect.address.terms:
                self.new[effect.data] = part(self.values, given, effect.address.offset, effect.data.type)
                return
            # Each user of an array inside the parameter gets a copy of its own.
            copy = replace(effect.address.storage)
            self.written.append(Put(predicate=self.values.true, where=effect.where, address=Address(copy), value=given))
            effect = replace(effect, address=replace(effect.address, storage=copy))
        self.written.append(effect)
