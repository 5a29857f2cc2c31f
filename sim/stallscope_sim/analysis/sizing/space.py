"""The depths that a search may choose from, and what they cost."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from stallscope.schedule import Schedule, with_depths

Depths: TypeAlias = dict[str, int]

# More than any FPGA holds. A kernel that writes for ever would fill any channel, so the search has to stop somewhere.
_MOST_WORDS, _MOST_BITS = 1 << 24, 1 << 31


@dataclass(frozen=True)
class Space:
    floor: Depths
    ceiling: Depths
    widths: Mapping[str, int]

    def bits(self, depths: Mapping[str, int]) -> int:
        return sum(depth * self.widths[name] for name, depth in depths.items())

    def widest_first(self, names: Collection[str]) -> list[str]:
        return sorted(names, key=lambda name: -self.widths[name])


def space_of(schedule: Schedule, floor: Mapping[str, int], *, pinned: bool = False) -> Space:
    """`floor` names channels or arrays. If it is `pinned`, those may not be deeper either."""
    widths = {plan.channel.name: plan.channel.word_bits for plan in schedule.channels}
    plans = with_depths(with_depths(schedule, dict.fromkeys(widths, 0)), floor).channels
    ceiling = {}
    for plan in plans:
        name = plan.channel.name
        is_pinned = plan.channel.is_fixed or (pinned and (name in floor or plan.channel.array in floor))
        ceiling[name] = plan.depth if is_pinned else max(plan.depth, min(_MOST_WORDS, _MOST_BITS // widths[name]))
    return Space({plan.channel.name: plan.depth for plan in plans}, ceiling, widths)
