"""Reads the words that a simulator has recorded at a block's ports, as `gateware/simulation.sv` writes them."""

from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stallscope.design.resources import Channel, Words
from stallscope.design.types import byte_size


class Tapped(NamedTuple):
    cycles: list[int]
    words: Words


def read_tap(folder: Path, site: int, channel: Channel, most: int) -> Tapped:
    """`site` is a position in the schedule. The simulator may have run on after the `most` words of the run."""
    size, cycles, words = byte_size(channel.type), [], bytearray()
    with (folder / str(site)).open(encoding="ascii") as lines:
        for cycle, word in map(str.split, islice(lines, most)):
            cycles.append(int(cycle, 16))
            words += int(word, 16).to_bytes(size, "little")
    return Tapped(cycles, np.frombuffer(words, np.uint8).reshape(-1, size))
