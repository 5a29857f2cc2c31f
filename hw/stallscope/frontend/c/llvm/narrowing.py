"""Gives an integer variable of an odd width that width again.

clang keeps a `_BitInt(10)` in 16 bits of memory. It extends the number for each store, and cuts it after each load.
Once the variable is out of memory those casts serve nothing, and would hide a loop's counter and its bounds.
"""

from collections import defaultdict

from stallscope.design.types import BOOL, Int

from .model import Constant, Function, Instruction, LlvmType, Operand

_STORED, LOADED = "storedv", "loadedv"
"""How clang's names for the two casts start."""


def narrow_variables(function: Function) -> None:
    instructions = function.instructions()
    if not (loads := list(filter(_is_load_cast, instructions))):
        return
    definitions: dict[Operand, Instruction] = {each.name: each for each in instructions}
    types: dict[Operand, LlvmType] = {each.name: each.type for each in function.arguments}
    types |= {name: each.type for name, each in definitions.items()}
    users = defaultdict[Operand, list[Instruction]](list)
    for instruction in instructions:
        for operand in instruction.operands:
            users[operand].append(instruction)

    def can_narrow(operand: Operand, type: LlvmType, variable: set[Operand]) -> bool:
        """It is written and read only as a `type`."""
        if isinstance(operand, Constant):
            return isinstance(operand.content, int | None)
        if not (made := definitions.get(operand)):
            return False
        is_store_cast = made.opcode in ("sext", "zext") and made.name.startswith(_STORED)
        return (made.opcode == "phi" or (is_store_cast and types.get(made.operands[0]) == type)) and all(
            each.name in variable or (_is_load_cast(each) and each.type == type) for each in users[operand]
        )

    replaced: dict[Operand, Operand] = {}
    seen: set[Operand] = set()
    for load in loads:
        if load.operands[0] in seen or isinstance(load.operands[0], Constant):
            continue
        seen |= (variable := _joined_by_phis(load.operands[0], definitions, users))
        if not all(can_narrow(each, load.type, variable) for each in variable):
            continue
        for made in (definitions[each] for each in variable if isinstance(each, str)):
            replaced |= {each.name: made.name for each in users[made.name] if each.opcode != "phi"}
            if made.opcode == "phi":
                made.type, made.operands = load.type, tuple(_cut(each, load.type) for each in made.operands)
            else:
                replaced[made.name] = made.operands[0]

    def final(operand: Operand) -> Operand:
        while operand in replaced:
            operand = replaced[operand]
        return operand

    for instruction in instructions:
        instruction.operands = tuple(map(final, instruction.operands))
    for block in function.blocks.values():
        block.instructions = [each for each in block.instructions if each.name not in replaced]


def _is_load_cast(instruction: Instruction) -> bool:
    """That of a `bool` is left alone, since no counter is one."""
    return instruction.opcode == "trunc" and instruction.name.startswith(LOADED) and instruction.type != BOOL


def _joined_by_phis(
    start: Operand, definitions: dict[Operand, Instruction], users: dict[Operand, list[Instruction]]
) -> set[Operand]:
    found, pending = set[Operand](), [start]
    while pending:
        if (operand := pending.pop()) not in found:
            found.add(operand)
            pending += [each.name for each in users[operand] if each.opcode == "phi" and isinstance(operand, str)]
            pending += made.operands if (made := definitions.get(operand)) and made.opcode == "phi" else ()
    return found


def _cut(operand: Operand, type: LlvmType) -> Operand:
    if isinstance(operand, str):
        return operand
    assert isinstance(type, Int)
    return Constant(type, type.wrap(operand.content) if isinstance(operand.content, int) else None)
