"""The open ends of the channels in a design's OpenCL files, and what `d.connect` makes of them.

An `io("...")` channel is a port until it is connected, and so is any other channel of which the kernels use only one
end. Two that are joined become one link, with the writer's name and both depths.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from stallscope.design.editing import channel_accesses, kernel_with_channels, with_channels
from stallscope.design.errors import Notice, Source, StallscopeError
from stallscope.design.network import Kernel, Network
from stallscope.design.resources import Channel, Link, Words
from stallscope.design.sidebands import checked_sideband
from stallscope.design.spelling import no_such
from stallscope.design.statements import Read, Write

from .boards import BoardLinks
from .data import as_words

if TYPE_CHECKING:
    from stallscope.frontend.opencl import OpenclFile

_MOST_LISTED = 4


class IoChannels:
    def __init__(self, board: BoardLinks | None) -> None:
        self._board = board
        self._declared: dict[str, list[Channel]] = {}
        """Each channel, or the members of each array."""
        self._io_names: dict[Channel, str] = {}
        self._read: set[Channel] = set()
        self._written: set[Channel] = set()
        self._successors: dict[Channel, Channel] = {}
        """What takes the place of each channel that is connected or fed."""
        self._connected_at: dict[Channel, Source] = {}
        self._described: set[Channel] = set()

    def sharing(self, file: "OpenclFile") -> "OpenclFile":
        """The file without the channels that an earlier one declares too, which its kernels then use.

        Where both files use the same end, the channels stay apart, and their names clash.
        """
        read, written = _ends_used(file.kernels)
        shared: dict[Channel, Channel] = {}
        for name, channels in _by_declaration(file.channels).items():
            earlier = self._declared.get(name)
            pairs = dict(zip(channels, earlier or (), strict=False))
            if not earlier or any(
                (new in read and old in self._read) or (new in written and old in self._written)
                for new, old in pairs.items()
            ):
                continue
            ours = [(each.name, each.type, each.depth, file.io_names.get(each)) for each in channels]
            if ours != [(each.name, each.type, each.depth, self._io_names.get(each)) for each in earlier]:
                raise StallscopeError(
                    f"channel '{name}' is declared otherwise at {earlier[0].where}: "
                    "give both the same type, size and attributes, or rename one",
                    channels[0].where,
                )
            shared |= pairs
        return replace(
            file,
            channels=tuple(channel for channel in file.channels if channel not in shared),
            io_names={channel: io for channel, io in file.io_names.items() if channel not in shared},
            kernels=tuple(kernel_with_channels(kernel, shared) for kernel in file.kernels),
        )

    def declare(self, file: "OpenclFile") -> None:
        read, written = _ends_used(file.kernels)
        self._declared |= _by_declaration(file.channels)
        self._io_names |= file.io_names
        self._read |= read
        self._written |= written

    def ports(self) -> dict[Channel, str]:
        """The open ends that kernels use, each with the name in its `io`, or else its own."""
        return {
            channel: name
            for channel, name in self._ends().items()
            if (channel in self._read) != (channel in self._written)
        }

    def inputs(self) -> dict[Channel, str]:
        """The ends that data can feed, each with the name in its `io`, or else its own."""
        return {channel: name for channel, name in self._ends().items() if channel in self._read}

    def connect(self, source: object, sink: object, link: Link, sideband: object, where: Source) -> None:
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
        if sideband is not None:
            link = replace(
                link, sideband=checked_sideband(ends[0].type, sideband, "sideband of this connection", where)
            )
        joined = replace(_port(ends[0]), link=link, depth=sum(end.depth for end in ends))
        if not output and source is not None:
            joined = replace(joined, data=as_words(joined.type, source, f"the data for '{sink}'"))
        self._successors |= dict.fromkeys(ends, joined)
        self._connected_at |= dict.fromkeys(ends, where)

    def feed(self, port: Channel, words: Words) -> None:
        self._successors[port] = replace(self.as_port(port), data=words)

    def describe(self, port: Channel, link: Link) -> None:
        self._successors[port] = replace(self.as_port(port), link=link)
        self._described.add(port)

    def as_port(self, port: Channel) -> Channel:
        """With the data and the link that it has been given so far."""
        return self._successors.get(port) or _port(port)

    def wired(self, network: Network) -> Network:
        """A board's header declares all its io channels, so those that no kernel uses are left out with no warning."""
        if not (ends := self._ends()):
            return with_channels(network, self._successors) if self._successors else network
        meant = {*self._connected_at, *self._described}
        halves = [channel for channel in ends if not channel.link and channel not in meant]
        unfed = [each for each in self.inputs() if each not in self._connected_at and self.as_port(each).data is None]
        notices = (*network.notices, *self._warn_of_halves(halves), *self._warn_of_unfed(unfed, network))
        unused = self._io_names.keys() - self._read - self._written
        channels = tuple(channel for channel in network.channels if channel not in unused)
        successors = {channel: _port(channel) for channel in halves} | self._successors
        if self._board:
            notices += tuple(self._put_on_board(self._board, successors))
        return with_channels(replace(network, channels=channels, notices=notices), successors)

    def _put_on_board(self, board: BoardLinks, successors: dict[Channel, Channel]) -> list[Notice]:
        """Gives the board's rate to each of its io channels for which `d.connect` states none."""
        notices, paced = [], dict[Channel, Channel]()
        for channel, io in self._io_names.items():
            port, is_input = successors.get(channel, channel), channel in self._read
            if not port.link or port.link.gbit_per_s or not (is_input or channel in self._written):
                continue
            known, kind = (board.inputs, "input") if is_input else (board.outputs, "output")
            if io in known:
                successors[channel] = port
                paced[port] = replace(port, link=replace(port.link, gbit_per_s=board.gbit_per_s))
            else:
                others = f"name one of {', '.join(known)}, or " if known else ""
                message = (
                    f"the board has no {kind} named {io!r}, so '{channel.name}' has no rate of its own and may move a "
                    f"word in every cycle: {others}give its rate with d.connect"
                )
                notices.append(Notice("unknown-io", message, channel.where))
        successors |= {channel: paced[port] for channel, port in successors.items() if port in paced}
        return notices

    def _ends(self) -> dict[Channel, str]:
        return {
            channel: self._io_names.get(channel, channel.name)
            for channels in self._declared.values()
            for channel in channels
            if channel in self._io_names or (channel in self._read) != (channel in self._written)
        }

    def _warn_of_halves(self, halves: list[Channel]) -> Iterator[Notice]:
        for used, verb, port in (
            (self._read, "writes", "an input port"),
            (self._written, "reads", "an output port, which takes a word in every cycle"),
        ):
            for channels in _by_declaration(each for each in halves if each in used).values():
                subject = "that end" if len(channels) == 1 else "that end of each"
                message = (
                    f"no kernel {verb} {_listed(channels)} in code that can run, so {subject} is {port}: "
                    "if that is not meant, add the kernel that is missing"
                )
                yield Notice("one-ended-channel", message, channels[0].where)

    def _warn_of_unfed(self, unfed: list[Channel], network: Network) -> Iterator[Notice]:
        for name, channels in _by_declaration(unfed).items():
            first = channels[0]
            remedy = (
                f"call d.connect(SOURCE, {self._io_names.get(first, first.name)!r}) with an output's name or an array"
            )
            if network.starts is not None:
                remedy = f"add --arg {name}=COUNT or --arg {first.name}=FILE.npy"
            state = "is an input port that gets" if len(channels) == 1 else "are input ports that get"
            message = f"{'io ' * bool(first.link)}{_listed(channels)} {state} no data in a run: {remedy}"
            yield Notice("unfed-port", message, first.where)

    def _find(self, name: str, *, is_output: bool) -> Channel:
        """By the name in its `io`, or by its own, which tells apart those that share an `io`."""
        ends = self._ends()
        named = [channel for channel, io in ends.items() if name in (io, channel.name, channel.array)]
        if not named and name in self._declared:
            raise StallscopeError(f"channel {name!r} has no open end, since kernels use both or neither: name another")
        if not ends:
            raise StallscopeError('the design has no io("...") channel to connect: call d.opencl first')
        if not named:
            raise StallscopeError(no_such("io channel", name, dict.fromkeys(ends.values())))
        used, verb = (self._written, "writes") if is_output else (self._read, "reads")
        fitting = [channel for channel in named if channel in used]
        if not fitting:
            raise StallscopeError(
                f"no kernel {verb} io channel {name!r}: name one that is written first, and one that is read second"
            )
        fitting = [channel for channel in fitting if channel.name == name] or fitting
        if len(fitting) > 1:
            raise StallscopeError(f"{name!r} stands for {_listed(fitting)}: name one of them")
        if earlier := self._connected_at.get(fitting[0]):
            raise StallscopeError(f"io channel {name!r} is already connected at {earlier}: connect each end once")
        return fitting[0]


def _port(channel: Channel) -> Channel:
    return replace(channel, link=channel.link or Link(), may_deepen=False)


def _ends_used(kernels: Iterable[Kernel]) -> tuple[set[Channel], set[Channel]]:
    """The channels that are read, and those that are written."""
    accesses = [access for kernel in kernels for access in channel_accesses(kernel)]
    read, written = ({each.channel for each in accesses if isinstance(each, kind)} for kind in (Read, Write))
    return read, written


def _by_declaration(channels: Iterable[Channel]) -> dict[str, list[Channel]]:
    groups: dict[str, list[Channel]] = {}
    for channel in channels:
        groups.setdefault(channel.array or channel.name, []).append(channel)
    return groups


def _listed(channels: list[Channel]) -> str:
    names = ", ".join(f"'{channel.name}'" for channel in channels[:_MOST_LISTED])
    more = f" and {len(channels) - _MOST_LISTED:,} more" * (len(channels) > _MOST_LISTED)
    return f"channel{'s' * (len(channels) > 1)} {names}{more}"
