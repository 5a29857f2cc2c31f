"""The memory that the generated code works on, as Python sees it."""

import mmap

import numpy as np

from stallscope.design.resources import Words

from .code import Cell, Code, Place, Region


def zeros(size: int) -> Words:
    """Aligned to a page, and taking no memory until it is touched."""
    return np.frombuffer(mmap.mmap(-1, max(size, 1)), np.uint8)


class State:
    def __init__(self, code: Code) -> None:
        self._regions = {region: zeros(code.sizes[region]) for region in (Region.STATE, Region.HEAP)}
        self.addresses = [region.ctypes.data for region in self._regions.values()]
        self.words = self._regions[Region.STATE][: code.sizes[Region.STATE] // 8 * 8].view(np.int64)
        self._cells = self.words.data.cast("B").cast("q")
        for place, data in code.initial:
            self.write(place, data)

    def __getitem__(self, cell: Cell) -> int:
        return self._cells[cell.offset // 8]

    def __setitem__(self, cell: Cell, value: int) -> None:
        self._cells[cell.offset // 8] = value

    def write(self, place: Place, data: bytes) -> None:
        self._regions[place.region][place.offset : place.offset + len(data)] = np.frombuffer(data, np.uint8)

    def read(self, place: Place, size: int) -> bytes:
        return self._regions[place.region][place.offset : place.offset + size].tobytes()
