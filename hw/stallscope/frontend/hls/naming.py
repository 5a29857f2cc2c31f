"""Gives the parts of a design names that differ."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from stallscope.design import limits
from stallscope.design.compiler import Compiler
from stallscope.design.resources import Channel

from .streams import Stream

_DEFAULT_DEPTH = 2


class Names:
    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken, self._counts = set(taken), Counter[str]()

    def new(self, wanted: str) -> str:
        """The second of a name gets `_1`, as in Vitis."""
        name = stem = re.sub(r"\W", "_", wanted, flags=re.ASCII)[: limits.NAME_LENGTH - 10] or "_"
        while name in self._taken:
            self._counts[stem] += 1
            name = f"{stem}_{self._counts[stem]}"
        self._taken.add(name)
        return name


def final_channels(
    streams: Iterable[Stream], names: Names, compiler: Compiler, all_depths: int | None
) -> dict[Channel, Channel]:
    """A stream has its variable's name, after that of its function where another function has one of that name too.
    A port's name is in `names` already."""
    streams, stems = list(streams), dict[tuple[object, ...], str]()
    functions = Counter(stem for stem, _ in {(_stem(each), each.function) for each in streams})
    final, met = {}, Counter[tuple[str, str]]()
    for stream in streams:
        channel, stem = stream.channel, _stem(stream)
        met[channel.name, stream.function] += 1
        key = stem, stream.function, met[channel.name, stream.function]
        if key not in stems:
            is_qualified = functions[stem] > 1 and stream.function
            stems[key] = stem if channel.link else names.new(f"{stream.function}_{stem}" if is_qualified else stem)
        name, array = stems[key] + channel.name[len(stem) :], channel.array and stems[key]
        depth = (None if channel.link or channel.is_fixed else all_depths) or stream.depth or _DEFAULT_DEPTH
        final[channel] = replace(
            channel, name=name, array=array, depth=depth, compiler=compiler, depth_where=stream.depth_where
        )
    return final


def _stem(stream: Stream) -> str:
    return stream.channel.name.partition("[")[0]
