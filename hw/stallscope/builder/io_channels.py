"""The `io("...")` channels of a design's OpenCL files, and what `d.connect` makes of them.

Each is a port until it is connected. Two that are joined become one link, with the writer's name and both depths.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from stallscope.design.editing import channel_accesses, with_channels
from stallscope.design.errors import Notice, Source, StallscopeError
from stallscope.design.network import Kernel, Network
from stallscope.design.resources import Channel, Link, Words
from stallscope.design.spelling import no_such
from stallscope.design.statements import Read, Write

from .c_data import c_words


class IoChannels:
    def __init__(self) -> None:
        self._names: dict[Channel, str] = {}
        self._read: set[Channel] = set()
        self._written: set[Channel] = set()
        self._successors: dict[Channel, Channel] = {}
        """What takes the place of each channel that is connected or fed."""
        self._connected_at: dict[Channel, Source] = {}

    def declare(self, names: Mapping[Channel, str], kernels: Iterable[Kernel]) -> None:
        self._names |= names
        accesses = [access for kernel in kernels for access in channel_accesses(kernel)] if names else []
        self._read |= {access.channel for access in accesses if isinstance(access, Read)}
        self._written |= {access.channel for access in accesses if isinstance(access, Write)}

    def connect(self, source: object, sink: object, link: Link, where: Source) -> None:
        if not isinstance(sink, str | None) or (sink is None and not isinstance(source, str)):
            raise StallscopeError('d.connect needs the name in an io("..."): write d.connect("out_io", "in_io", ...)')
        output = self._find(source, is_output=True) if isinstance(source, str) else None
        input = None if sink is None else self._find(sink, is_output=False)
        ends = [channel for channel in (output, input) if channel]
        if output and input and output.type != input.type:
            raise StallscopeError(
                f"'{output.name}' carries {output.type}, but '{input.name}' carries {input.type}: "
                "declare both ends of a link with one type"
            )
        joined = replace(ends[0], link=link, depth=sum(end.depth for end in ends))
        if not output and source is not None:
            joined = replace(joined, data=c_words(joined.type, source, f"the data for '{sink}'"))
        self._successors |= dict.fromkeys(ends, joined)
        self._connected_at |= dict.fromkeys(ends, where)

    def feed(self, port: Channel, words: Words) -> None:
        self._successors[port] = replace(port, data=words)

    def wired(self, network: Network) -> Network:
        """A board's header declares all its io channels, so those that no kernel uses are left out with no warning."""
        if not self._names:
            return network
        unused = self._names.keys() - self._read - self._written
        unfed = [
            Notice("unfed-port", self._how_to_feed(channel, is_bare=network.starts is not None), channel.where)
            for channel in self._names
            if channel in self._read and channel not in self._successors
        ]
        channels = tuple(channel for channel in network.channels if channel not in unused)
        return with_channels(replace(network, channels=channels, notices=(*network.notices, *unfed)), self._successors)

    def _how_to_feed(self, channel: Channel, *, is_bare: bool) -> str:
        io = self._names[channel]
        remedy = (
            f"add --arg {channel.name}=COUNT or --arg {channel.name}=FILE.npy"
            if is_bare
            else f"call d.connect(SOURCE, {io!r}) with an output's name or an array"
        )
        return f"io channel '{channel.name}' is an input port that gets no data in a run: {remedy}"

    def _find(self, name: str, *, is_output: bool) -> Channel:
        """By the name in its `io`, or by its own, which tells apart those that share an `io`."""
        named = [channel for channel, io in self._names.items() if io == name]
        named += [channel for channel in self._names if channel.name == name and channel not in named]
        if not self._names:
            raise StallscopeError('the design has no io("...") channel to connect: call d.opencl first')
        if not named:
            raise StallscopeError(no_such("io channel", name, dict.fromkeys(self._names.values())))
        used, verb = (self._written, "writes") if is_output else (self._read, "reads")
        fitting = [channel for channel in named if channel in used]
        if not fitting:
            raise StallscopeError(
                f"no kernel {verb} io channel {name!r}: name one that is written first, and one that is read second"
            )
        fitting = [channel for channel in fitting if channel.name == name] or fitting
        if len(fitting) > 1:
            choices = ", ".join(channel.name for channel in fitting)
            raise StallscopeError(f"several channels have io({name!r}): name one of {choices}")
        if earlier := self._connected_at.get(fitting[0]):
            raise StallscopeError(f"io channel {name!r} is already connected at {earlier}: connect each end once")
        return fitting[0]
