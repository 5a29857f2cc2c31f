"""Where buffers lie in their banks, and how a launch tells a kernel of them."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from stallscope.design.expressions import Expressions
from stallscope.design.network import Implicit, Kernel, Network
from stallscope.design.ranges import is_below, is_equal
from stallscope.design.resources import AddressOf, Buffer, Pointer
from stallscope.design.types import GROUP_ID, U32, U64, Int, Type, byte_size
from stallscope.design.values import Op, Value

from .operators import LINE_BYTES
from .plan import Argument, BankPlan, MemoryPlan, Placement, PointerPart, Schedule
from .rates import bank_timing

BANK_NUMBER = Int(8, signed=False)
BANK_ADDRESS_BITS = 44


class Region(NamedTuple):
    """Bytes of a bank."""

    bank: int
    address: int
    size: int


def stride_of(type: Type) -> int:
    """Elements are padded to a power of two, so that none straddles a bank's words."""
    return 1 << (byte_size(type) - 1).bit_length()


def plan_memory(network: Network, *, external: bool = False) -> MemoryPlan:
    pointers = [part for kernel in network.kernels for part in kernel.parameters if isinstance(part, Pointer)]
    memories: list[Buffer | Pointer] = [*network.buffers, *pointers]
    row_bytes = max([LINE_BYTES, *(stride_of(memory.type) for memory in memories)])
    banks, compiler = network.banks, network.memory_compiler
    timing = partial(bank_timing, banks, network.clock_mhz, row_bytes, compiler)
    numbered, single = banks.count, timing()
    plans = [BankPlan(f"bank {number}", 0, single) for number in range(numbered)]
    # As with a vendor's compiler, the choice is for the whole board.
    if compiler.interleaves_banks and numbered > 1 and not any(isinstance(each.bank, int) for each in network.buffers):
        name = "banks 0 and 1" if numbered == 2 else f"banks 0 to {numbered - 1}"
        numbered, plans = 1, [BankPlan(name, 0, timing(banks.count))]
    # A bundle's reads and writes are two banks to the model, but one master in hardware.
    homes = {each: each.bundle if external and each.bundle else each.bank for each in network.buffers}
    names = dict.fromkeys(home for home in homes.values() if isinstance(home, str))
    numbers: dict[int | str, int] = {name: number for number, name in enumerate(names, numbered)}
    plans += [BankPlan(name, 0, single) for name in names]

    in_turn, placements = itertools.cycle(range(numbered)), {}
    for buffer, home in homes.items():
        bank = next(in_turn) if home is None else numbers.get(home) or int(home)
        stride, used = stride_of(buffer.type), plans[bank].size
        placements[buffer] = Placement(buffer, bank, used, stride)
        plans[bank] = replace(plans[bank], size=used + max(1, -(-buffer.count * stride // row_bytes)) * row_bytes)
        if external and not buffer.is_on_chip:
            plans[bank] = replace(plans[bank], master=buffer.bundle or f"bank{bank}")
    latency = compiler.load_latency if banks.latency_cycles is None else banks.latency_cycles
    return MemoryPlan(tuple(plans), row_bytes, latency, placements)


def address_type(memory: MemoryPlan) -> Int:
    return U32 if max(memory.bank_bytes, default=0) < 1 << 32 else U64


def buffer_addresses(memory: MemoryPlan) -> dict[Placement, int]:
    """Where each buffer starts, as `AddressOf` counts. The low bits are its address in its bank, and the others its
    number, so that no index leads from one buffer into the next."""
    return {
        place: number << BANK_ADDRESS_BITS | place.address for number, place in enumerate(memory.placements.values(), 1)
    }


def address_of(make: Expressions, key: AddressOf, memory: MemoryPlan) -> Value:
    """From the arguments that a launch sets."""
    bank = make.argument(BANK_NUMBER, (key.pointer.name, PointerPart.BANK))
    first = make.convert(make.argument(address_type(memory), (key.pointer.name, PointerPart.FIRST)), U64)
    within, base = (
        make.binary(Op.MULTIPLY, first, make.constant(U64, stride_of(key.pointer.type))),
        make.constant(U64, 0),
    )
    for place, address in buffer_addresses(memory).items():
        is_reached = make.all_of(is_equal(make, bank, place.bank), make.invert(is_below(make, within, place.address)))
        base = make.select(is_reached, make.constant(U64, address - place.address), base)
    return make.binary(Op.OR, base, within)


def arguments_of(kernel: Kernel, memory: MemoryPlan) -> tuple[Argument, ...]:
    arguments = []
    for parameter in kernel.parameters:
        if isinstance(parameter, Pointer):
            for part in PointerPart:
                type = BANK_NUMBER if part is PointerPart.BANK else address_type(memory)
                arguments.append(Argument(f"{parameter.name}.{part.value}", type, (parameter.name, part)))
        else:
            arguments.append(Argument(parameter.name, parameter.type, parameter.name))
    if kernel.ndrange:
        arguments += [
            Argument(f"range.{key.value}", GROUP_ID, key) for key in (Implicit.LOCAL_SIZE, Implicit.GROUP_COUNT)
        ]
    return tuple(arguments)


def launch_arguments(
    schedule: Schedule,
    kernel: int,
    values: Sequence[int | Buffer | Region],
    local_size: Sequence[int] = (1, 1, 1),
    group_count: Sequence[int] = (1, 1, 1),
) -> list[int]:
    """The bits of `KernelPlan.arguments`, given packed bits or a buffer for each of the kernel's parameters."""
    plan = schedule.kernels[kernel]
    words = []
    for parameter, value in zip(plan.kernel.parameters, values, strict=True):
        if isinstance(value, Buffer):
            place = schedule.memory.placements[value]
            value = Region(place.bank, place.address, value.count * place.stride)
        if isinstance(value, Region):
            stride = stride_of(parameter.type)
            words += [value.bank, value.address // stride, value.size // stride]
        else:
            words.append(value)
    if plan.kernel.ndrange:
        words += [group_bits(local_size), group_bits(group_count)]
    return words


def group_bits(sizes: Sequence[int]) -> int:
    """Three sizes as the bits of a GROUP_ID."""
    return sum(size << U32.bits * dimension for dimension, size in enumerate(sizes))
