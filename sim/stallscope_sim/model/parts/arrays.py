"""On-chip arrays in the generated code."""

from typing import NamedTuple

from stallscope.design.resources import Array, Memory
from stallscope.design.statements import Store
from stallscope.schedule.plan import Schedule

from ..emit.code import Code
from ..emit.heap import Elements
from ..emit.layout import leaves_of
from ..emit.places import Place, Region
from .steering import Wanted


class ArrayPlace(NamedTuple):
    start: Place
    stride: int


def place_array(code: Code, array: Array, stride: int, wanted: Wanted, *, changes: bool) -> ArrayPlace:
    """There is room for every index of the type, since an access that is predicated off may have any."""
    words = array.initial if array.data is None else array.data
    place = code.place(Region.HEAP, stride << array.index_bits, b"" if words is None else words.tobytes())
    if changes:
        elements = Elements(place, array.count, stride, leaves_of(array.type))
        code.layout.windows.append(elements)
        if array in wanted.steering:
            code.control.contents.append(lambda state, _: elements.read(state))
    return ArrayPlace(place, stride)


class SharedArrays:
    """The on-chip buffers whose values the run computes. Each lies as in its bank."""

    def __init__(self, code: Code, schedule: Schedule, wanted: Wanted) -> None:
        stored = {each.memory for unit in schedule.units for each in unit.shared_accesses if isinstance(each, Store)}
        self.places: dict[Memory, ArrayPlace] = {}
        self.by_bank: dict[int, tuple[Place, int]] = {}
        """Each with its size."""
        for array, placement in schedule.shared_arrays.items():
            if array in wanted:
                self.places[array] = place_array(code, array, placement.stride, wanted, changes=array in stored)
                self.by_bank[placement.bank] = self.places[array].start, array.count * placement.stride
