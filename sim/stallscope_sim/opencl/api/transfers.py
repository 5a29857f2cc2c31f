"""Reads, writes, copies, fills and maps of buffers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import moves
from .buffers import HOST_NO_ACCESS, HOST_READ_ONLY, HOST_WRITE_ONLY, USE_HOST_PTR, preload
from .commands import Order, order_of
from .entries import U32, creator, entry
from .moves import Rows, check_within, row
from .objects import Mapping, Mem, Queue
from .platform import Call
from .status import Refused, Status, require

_MAP_READ, _MAP_INVALIDATE = 1, 4
_MIGRATE_FLAGS = 3


def _check_host_may(mem: Mem, *, reads: int = False, writes: int = False) -> None:
    barred = (HOST_WRITE_ONLY if reads else 0) | (HOST_READ_ONLY if writes else 0) | HOST_NO_ACCESS
    require(not mem.flags & barred, "the buffer's flags deny the host this access", Status.INVALID_OPERATION)


@entry("clEnqueueReadBuffer")
def read(
    call: Call,
    queue: Queue,
    mem: Mem,
    blocking: U32,
    offset: int,
    size: int,
    pointer: int,
    count: U32,
    events: int,
    event: int,
) -> None:
    order = order_of(call, queue, count, events, event, mem)
    require(pointer, "the pointer is null")
    check_within(mem, offset, size)
    _check_host_may(mem, reads=True)
    moves.to_host(order, mem, row(offset, pointer, size), "read", blocking=blocking)


@entry("clEnqueueWriteBuffer")
def write(
    call: Call,
    queue: Queue,
    mem: Mem,
    blocking: U32,
    offset: int,
    size: int,
    pointer: int,
    count: U32,
    events: int,
    event: int,
) -> None:
    order = order_of(call, queue, count, events, event, mem)
    require(pointer, "the pointer is null")
    check_within(mem, offset, size)
    _check_host_may(mem, writes=True)
    moves.to_device(order, mem, row(pointer, offset, size), "write", blocking=blocking)


@entry("clEnqueueCopyBuffer")
def copy(
    call: Call,
    queue: Queue,
    source: Mem,
    target: Mem,
    start: int,
    offset: int,
    size: int,
    count: U32,
    events: int,
    event: int,
) -> None:
    order = order_of(call, queue, count, events, event, source, target)
    check_within(source, start, size)
    check_within(target, offset, size)
    _check_apart(source, np.array([start]), target, np.array([offset]), size)
    moves.copy(order, source, target, row(start, offset, size), "copy")


def _check_apart(source: Mem, starts: NDArray[np.int64], target: Mem, offsets: NDArray[np.int64], size: int) -> None:
    if source.whole is target.whole:
        both = np.sort(np.concatenate([starts + source.buffer.origin, offsets + target.buffer.origin]))
        require(np.diff(both).min() >= size, "the two regions overlap", Status.MEM_COPY_OVERLAP)


@entry("clEnqueueFillBuffer")
def fill(
    call: Call,
    queue: Queue,
    mem: Mem,
    pattern: int,
    length: int,
    offset: int,
    size: int,
    count: U32,
    events: int,
    event: int,
) -> None:
    moves.fill(order_of(call, queue, count, events, event, mem), mem, pattern, length, offset, size, "fill")


class _Box(NamedTuple):
    """Where a rectangle lies: the addresses of its origin and of its extents, and its pitches."""

    origin: int
    region: int
    row_pitch: int
    slice_pitch: int

    def rows(self, call: Call, mem: Mem | None) -> tuple[NDArray[np.int64], int]:
        """The offset of each, and their length."""
        require(self.origin and self.region, "an origin or the region is null")
        (x, y, z), (width, height, depth) = (call.memory.numbers(each, 3) for each in (self.origin, self.region))
        row_pitch = self.row_pitch or width
        slice_pitch = self.slice_pitch or height * row_pitch
        require(width and height and depth, "the region is empty")
        require(row_pitch >= width and slice_pitch >= height * row_pitch, "a pitch is less than the region needs")
        first = x + y * row_pitch + z * slice_pitch
        span = (depth - 1) * slice_pitch + (height - 1) * row_pitch + width
        require(first + span < 1 << 48, "the region lies outside any memory")
        if mem:
            check_within(mem, first, span)
        slices = np.arange(depth, dtype=np.int64)[:, None] * (slice_pitch if depth > 1 else 0)
        return (first + slices + np.arange(height) * (row_pitch if height > 1 else 0)).ravel(), width


def _rectangle(*, reads: bool) -> None:
    @entry("clEnqueueReadBufferRect" if reads else "clEnqueueWriteBufferRect")
    def move(
        call: Call, queue: Queue, mem: Mem, blocking: U32, origin: int, host_origin: int, region: int, row_pitch: int,
        slice_pitch: int, host_row_pitch: int, host_slice_pitch: int, pointer: int, count: U32, events: int, event: int,
    ) -> None:  # fmt: skip
        order = order_of(call, queue, count, events, event, mem)
        require(pointer, "the pointer is null")
        offsets, length = _Box(origin, region, row_pitch, slice_pitch).rows(call, mem)
        addresses = pointer + _Box(host_origin, region, host_row_pitch, host_slice_pitch).rows(call, None)[0]
        _check_host_may(mem, reads=reads, writes=not reads)
        if reads:
            rows = Rows(offsets.tolist(), addresses.tolist(), length, len(offsets))
            moves.to_host(order, mem, rows, "read", "read_rect", blocking)
        else:
            rows = Rows(addresses.tolist(), offsets.tolist(), length, len(offsets))
            moves.to_device(order, mem, rows, "write", "write_rect", blocking)


_rectangle(reads=True)
_rectangle(reads=False)


@entry("clEnqueueCopyBufferRect")
def copy_rectangle(
    call: Call, queue: Queue, source: Mem, target: Mem, source_origin: int, origin: int, region: int,
    source_row_pitch: int, source_slice_pitch: int, row_pitch: int, slice_pitch: int, count: U32, events: int,
    event: int,
) -> None:  # fmt: skip
    order = order_of(call, queue, count, events, event, source, target)
    starts, length = _Box(source_origin, region, source_row_pitch, source_slice_pitch).rows(call, source)
    offsets, _ = _Box(origin, region, row_pitch, slice_pitch).rows(call, target)
    _check_apart(source, starts, target, offsets, length)
    moves.copy(order, source, target, Rows(starts.tolist(), offsets.tolist(), length, len(offsets)), "copy_rect")


@creator("clEnqueueMapBuffer")
def map_buffer(
    call: Call,
    queue: Queue,
    mem: Mem,
    blocking: U32,
    flags: int,
    offset: int,
    size: int,
    count: U32,
    events: int,
    event: int,
) -> int:
    return map_region(order_of(call, queue, count, events, event, mem), mem, flags, offset, size, blocking, "map")


def map_region(order: Order, mem: Mem, flags: int, offset: int, size: int, blocking: int, type: str) -> int:
    check_within(mem, offset, size)
    require(flags <= _MAP_INVALIDATE, "its flags exclude each other")
    _check_host_may(mem, reads=flags & _MAP_READ, writes=flags & ~_MAP_READ)
    whole = mem.whole
    whole.address = whole.address or order.call.allocate(whole.buffer.count)
    address = whole.address + mem.buffer.origin + offset
    mem.mappings.setdefault(address, []).append(Mapping(offset, size, flags != _MAP_READ))
    moved = 0 if flags == _MAP_INVALIDATE else size
    moves.to_host(order, mem, row(offset, address, moved), "map", type, blocking)
    return address


@entry("clEnqueueUnmapMemObject")
def unmap(call: Call, queue: Queue, mem: Mem, address: int, count: U32, events: int, event: int) -> None:
    unmap_region(order_of(call, queue, count, events, event, mem), mem, address, "unmap")


def unmap_region(order: Order, mem: Mem, address: int, type: str) -> None:
    if not (mappings := mem.mappings.get(address)):
        raise Refused(Status.INVALID_VALUE, f"no map of this buffer has returned {address:#x}")
    mapping = mappings.pop(0)
    if not mappings:
        del mem.mappings[address]
    moves.to_device(order, mem, row(address, mapping.offset, mapping.size * mapping.is_written), "unmap", type)


@entry("clEnqueueMigrateMemObjects")
def migrate(
    call: Call, queue: Queue, number: U32, listed: int, flags: int, count: U32, events: int, event: int
) -> None:
    require(number and listed and flags <= _MIGRATE_FLAGS, "give buffers, and flags for a migration")
    buffers = [call.platform.find(Mem, handle) for handle in call.memory.numbers(listed, number)]
    order = order_of(call, queue, count, events, event, *buffers)
    with_first_data(order, [] if flags else buffers).submit("marker", type="migrate", uses=buffers)


def with_first_data(order: Order, buffers: list[Mem]) -> Order:
    """Sends what these buffers were created with, if that is still due, and lets the command wait for it."""
    for whole in (each.whole for each in buffers):
        if whole.is_unsent:
            # A program may fill its own memory only after it has made a buffer of that.
            if whole.flags & USE_HOST_PTR and not whole.is_touched:
                preload(order.call, whole, whole.address)
            whole.is_unsent, sent = False, moves.send_first_data(order, whole)
            if order.queue.state.out_of_order:
                order = order._replace(wait_for=[*order.wait_for, sent])
    return order
