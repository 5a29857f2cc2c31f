"""Pointers in arrays and structs. The design cannot store a pointer, so each slot must be assigned just once."""

from stallscope.design.ranges import is_equal

from ..memory.storage import Address, Declare, Space
from .counters import is_defined_since
from .items import Reference, as_pointer, chosen, grain_of, in_grains
from .unit import Unit


def store_pointer(unit: Unit, slot: Reference, pointer: Reference) -> None:
    address = slot.options[0][1] if len(slot.options) == 1 else None
    if (
        not address
        or address.terms
        or address.storage.space is not Space.PRIVATE
        or _may_keep_an_older_one(unit, address, pointer)
        or unit.stored_pointers.setdefault(address.storage, {}).setdefault(address.offset, pointer) != pointer
    ):
        raise unit.error(
            "a pointer in an array or a struct can be assigned only once, in private memory and at a constant index: "
            "keep an index or an offset there instead"
        )


def _may_keep_an_older_one(unit: Unit, slot: Address, pointer: Reference) -> bool:
    """An assignment that a trip of a loop skips leaves the slot with what an earlier trip computed."""
    if unit.body.predicate.equals(1) or not unit.open_loops or not _changes_since(pointer, unit.open_loops[0]):
        return False
    return not any(isinstance(each, Declare) and each.address.storage is slot.storage for each in unit.body.statements)


def _changes_since(pointer: Reference, serial: int) -> bool:
    parts = (part for condition, address in pointer.options for part in (condition, *dict(address.terms)))
    return any(is_defined_since(part, serial) for part in parts)


def load_pointer(unit: Unit, slot: Reference) -> Reference:
    values, options = unit.values, []
    for condition, address in slot.options:
        if address.storage not in unit.stored_pointers:
            raise unit.error("this pointer comes from memory, so its target is not known: keep an index there instead")
        grain, (first, end) = grain_of(address) or 1, address.reach(1)
        index = in_grains(values, address, grain)
        for offset, pointer in unit.stored_pointers[address.storage].items():
            if first <= offset < end and offset % grain == 0:
                options.append((values.all_of(condition, is_equal(values, index, offset // grain)), pointer))
    return as_pointer(chosen(values, options)) if options else Reference()


def copy_pointers(unit: Unit, target: Reference, source: Reference, size: int) -> None:
    for _, address in source.options:
        held = unit.stored_pointers.get(address.storage, {})
        if held and (address.terms or len(source.options) > 1):
            raise unit.error("a struct that holds pointers can be copied only from a constant index: copy each pointer")
        for offset, pointer in list(held.items()):
            if 0 <= offset - address.offset < size:
                store_pointer(unit, target.plus(offset - address.offset), pointer)


def forget_pointers_of_loop(unit: Unit, since: int) -> None:
    """What a loop has computed is not known after it. Its values have serials of at least `since`."""
    for storage, held in list(unit.stored_pointers.items()):
        if any(_changes_since(pointer, since) for pointer in held.values()):
            del unit.stored_pointers[storage]
