"""What channels take of an FPGA's RAM, as their compiler's family builds them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from stallscope.schedule import Schedule

_SHALLOWEST_BLOCK = 512


@dataclass(frozen=True, slots=True)
class Memories:
    block_rams: int
    lut_rams: int


def memories_of(schedule: Schedule, depths: Mapping[str, int]) -> Memories:
    """One word is a register. Each channel takes blocks of one shape."""
    blocks = luts = 0
    for channel in (plan.channel for plan in schedule.channels if not plan.channel.is_fixed):
        family, bits, words = channel.compiler, channel.type.bits, depths[channel.name] // channel.lanes
        if words <= 1:
            continue
        if words <= family.most_words_in_lut_ram or words * bits <= family.most_bits_in_lut_ram:
            luts += _tiles(words, bits, *family.lut_ram)
        else:
            shapes = ((_SHALLOWEST_BLOCK << at, width) for at, width in enumerate(family.block_ram_widths))
            blocks += min(_tiles(words, bits, *shape) for shape in shapes)
    return Memories(blocks, luts)


def _tiles(words: int, bits: int, own_words: int, own_bits: int) -> int:
    return math.ceil(words / own_words) * math.ceil(bits / own_bits)
