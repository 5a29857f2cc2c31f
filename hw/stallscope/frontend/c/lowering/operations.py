"""Gives each instruction that is no jump its meaning."""

from stallscope.design.types import Float, Int, Vector
from stallscope.design.values import Op, Value

from ..llvm.instructions import BINARY
from ..llvm.model import (
    GLOBAL,
    ArrayType,
    Constant,
    Instruction,
    LlvmType,
    Operand,
    OtherType,
    PointerType,
    StructType,
    Symbol,
    size_of,
)
from ..llvm.narrowing import LOADED
from ..llvm.syntax import CASTS
from ..memory.attributes import with_attributes
from ..memory.bits import as_type, from_bytes, raw
from ..memory.storage import Address, Declare, Space, Storage
from . import accesses, arithmetic
from .addresses import as_number, is_not_null, pointer_from
from .calls import call
from .context import UnitContext
from .items import Item, Reference, as_pointer, chosen, pointing_at, selected, vector_of
from .layout import addresses_in, element_of, placed_members, stored_type, value_type


def item_of(unit: UnitContext, operand: Operand) -> Item:
    item = unit.items.get(operand)
    if item is None:
        assert isinstance(operand, Constant), operand
        item = unit.items[operand] = _constant(unit, operand)
    return item


def undefined(unit: UnitContext, type: LlvmType) -> Item:
    """What a variable holds before it is assigned. Any value would do."""
    if isinstance(type, ArrayType | StructType):
        return tuple(undefined(unit, member) for _, member in placed_members(type))
    return Reference() if isinstance(type, PointerType | OtherType) else unit.values.constant(value_type(type), 0)


def _constant(unit: UnitContext, constant: Constant) -> Item:
    values, type, content = unit.values, constant.type, constant.content
    if isinstance(content, Symbol):
        storage = unit.file.variables(content.name)
        if storage not in unit.stored_pointers and storage.data:
            held = unit.stored_pointers[storage] = {}
            for offset, address in addresses_in(unit.file.module.variables[content.name].initial):
                held[offset] = as_pointer(item_of(unit, address))
        return pointing_at(values, Address(storage))
    if isinstance(content, Instruction):
        return execute(unit, content) or undefined(unit, type)
    if isinstance(content, tuple):
        members = tuple(item_of(unit, member) for member in content)
        return vector_of(values, [m for m in members if isinstance(m, Value)]) if isinstance(type, Vector) else members
    if isinstance(content, bytes) and isinstance(type, ArrayType):
        return tuple(
            from_bytes(values, content[at:][: size_of(each)], stored_type(each)) for at, each in placed_members(type)
        )
    if isinstance(content, int) and isinstance(type, Float):
        return as_type(values, values.constant(raw(type.bits // 8), content), value_type(type))
    if isinstance(content, int) and isinstance(type, Int):
        return values.constant(type, content)
    return undefined(unit, type)


def execute(unit: UnitContext, instruction: Instruction) -> Item | None:
    opcode, type, values = instruction.opcode, instruction.type, unit.values
    operands = [item_of(unit, operand) for operand in instruction.operands]
    numbers = [operand for operand in operands if isinstance(operand, Value)]
    if opcode == "call":
        return call(unit, instruction, operands)
    if opcode == "alloca":
        name = instruction.detail or instruction.name.partition(".")[0]
        storage = Storage(
            name,
            Space.PRIVATE,
            stored_type(element_of(type)),
            size_of(type),
            instruction.where or unit.body.where,
            variable=instruction.variable,
        )
        return pointing_at(values, Address(with_attributes(storage, instruction.annotations)))
    if len(numbers) == len(operands) and (result := _on_numbers(unit, instruction, numbers)):
        return result
    match opcode, operands:
        case "getelementptr", [Reference() as base, *_]:
            return accesses.indexed(unit, base, type, numbers)
        case "load", [Reference() as pointer]:
            return accesses.load(unit, pointer, type, is_volatile="volatile" in instruction.flags)
        case "store", [item, Reference() as pointer]:
            accesses.store(unit, pointer, item, type, is_volatile="volatile" in instruction.flags)
        case "declare", [Reference(options=[(_, address)])]:
            unit.stored_pointers.pop(address.storage, None)
            unit.body.statements.append(Declare(predicate=values.true, where=unit.body.where, address=address))
        case "bitcast" | "addrspacecast" | "freeze", [item]:
            return item
        case "select", [Value() as test, if_true, if_false]:
            options = [(test, if_true), (values.invert(test), if_false)]
            return chosen(values, [option for option in options if not option[0].equals(0)])
        case "icmp", [Reference() as left, Reference() as right]:
            return _compared(unit, instruction.detail, left, right)
        case "ptrtoint", [Reference() as pointer]:
            return values.convert(as_number(unit, pointer), value_type(type))
        case "extractvalue", [item]:
            for position in instruction.detail:
                item = item[position] if isinstance(item, tuple) else item
            return item
        case "insertvalue", [whole, member]:
            return _inserted(whole, member, instruction.detail)
        case "inttoptr", [Value() as number] if type == PointerType(GLOBAL):
            return pointer_from(unit, number)
        case "inttoptr", _:
            raise unit.error("an integer can become only a `global` pointer: index the array instead")
        case _:
            raise unit.error(f"this needs an operation that is not supported ({opcode}): write it another way")
    return None


def _on_numbers(unit: UnitContext, instruction: Instruction, operands: list[Value]) -> Value | None:
    opcode, values = instruction.opcode, unit.values
    if opcode in BINARY:
        result = arithmetic.binary(values, opcode, *operands)
        if opcode[0] != "f" or not (unit.file.compiler.fp_relaxed or "reassoc" in instruction.flags):
            return result
        is_by_lanes = result.op is Op.PACK
        return vector_of(values, [*map(values.relaxed, result.operands)]) if is_by_lanes else values.relaxed(result)
    if opcode in CASTS and opcode != "inttoptr":
        if opcode == "trunc" and instruction.name.startswith(LOADED) and isinstance(instruction.type, Int):
            unit.bits_in_use[operands[0]] = instruction.type.bits
        return arithmetic.cast(values, opcode, operands[0], instruction.type)
    match opcode:
        case "icmp" | "fcmp":
            compare = arithmetic.compare_integers if opcode == "icmp" else arithmetic.compare_floats
            return arithmetic.by_lanes(values, lambda *pair: compare(values, instruction.detail, *pair), *operands)
        case "select":
            return arithmetic.by_lanes(values, lambda *lanes: selected(values, *lanes), *operands)
        case "fneg":
            return arithmetic.by_lanes(values, lambda lane: arithmetic.negated(values, lane), *operands)
        case "extractelement":
            return arithmetic.lane_at(values, *operands)
        case "insertelement":
            return arithmetic.with_lane(values, *operands)
        case "shufflevector":
            return arithmetic.shuffled(values, operands[0], operands[1], _mask(*instruction.operands[1:]))
    return None


def _mask(second: Operand, mask: Operand) -> list[int | None]:
    """None stands for a lane that is undefined."""
    assert isinstance(mask, Constant) and isinstance(mask.type, Vector)
    members = mask.content if isinstance(mask.content, tuple) else (mask,) * mask.type.lanes
    positions = [member.content if isinstance(member.content, int) else None for member in members]
    if isinstance(second, Constant) and second.content is None and isinstance(second.type, Vector):
        return [None if position and position >= second.type.lanes else position for position in positions]
    return positions


def _inserted(whole: Item, member: Item, path: tuple[int, ...]) -> Item:
    if not path or not isinstance(whole, tuple):
        return member
    return (*whole[: path[0]], _inserted(whole[path[0]], member, path[1:]), *whole[path[0] + 1 :])


def _compared(unit: UnitContext, predicate: str, left: Reference, right: Reference) -> Value:
    values = unit.values
    if predicate in ("eq", "ne") and not (left.options and right.options):
        is_set = is_not_null(unit, left if left.options else right)
        return is_set if predicate == "ne" else values.invert(is_set)
    is_relative = len({address.storage for _, address in (*left.options, *right.options)}) == 1
    numbers = (as_number(unit, each, is_relative=is_relative) for each in (left, right))
    return arithmetic.compare_integers(values, predicate, *numbers)
