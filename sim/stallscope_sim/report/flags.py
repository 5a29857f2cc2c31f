"""Options as a report suggests them, to be pasted into a command."""

import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence

from stallscope.builder.runtime import NO_QUIRK
from stallscope_sim.engine.result import ChannelProfile


def depth_flags(depths: Mapping[str, int]) -> list[str]:
    """Quoted, since a shell would expand the brackets in the name of an array's channel."""
    return [shlex.join(["--depth", f"{name}={depth}"]) for name, depth in depths.items()]


def by_array(depths: Mapping[str, int], channels: Sequence[ChannelProfile]) -> dict[str, int]:
    """Where all channels of an array get one depth, the array's name stands for them."""
    found: dict[str | None, set[int | None]] = defaultdict(set)
    for channel in channels:
        found[channel._array].add(depths.get(channel.name))
    arrays = {each.name: each._array for each in channels if each._array and len(found[each._array]) == 1}
    return {arrays.get(name, name): depth for name, depth in depths.items()}


def parameter_flags(parameters: Mapping[str, object]) -> str:
    """The options that repeat a point of a sweep, quoted for a shell."""
    words = []
    for parameter, value in parameters.items():
        flag, _, name = (parameter if parameter.startswith("--") else f"-D {parameter}").partition(" ")
        if (flag, value) != ("--quirk", NO_QUIRK):
            words += [flag, f"{name}={value_text(value)}" if name else value_text(value)]
    return shlex.join(words)


def value_text(value: object) -> str:
    """A parameter's value, written as -D takes it."""
    return str(value).lower() if isinstance(value, bool) else str(value)
