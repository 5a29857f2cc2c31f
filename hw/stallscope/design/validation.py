"""Checks how a network's kernels are wired, whichever front end made them."""

from collections.abc import Set
from dataclasses import dataclass, replace

from .errors import Notice, Source, StallscopeError
from .network import Kernel, Network
from .resources import Buffer, Channel, Link
from .statements import Load, Read, Store, Write, walk


@dataclass(frozen=True)
class _End:
    """A compute unit's first access to one end of a channel."""

    kernel: Kernel
    unit: int
    where: Source


def validated(network: Network, listed: Set[Channel] = frozenset()) -> Network:
    """The network without its wholly unused channels. Raises `StallscopeError` if it is miswired.

    The edges of an array of channels often go unused, so those get no warning. Nor do `listed` ones, the members of
    lists that kernels index.
    """
    writers, readers = _ends(network)
    kept, notices = [], list(network.notices)
    for channel in network.channels:
        writer, reader = writers.get(channel), readers.get(channel)
        if channel.link:
            _check_link(channel, writer, reader)
            _check_port(channel, channel.link, is_input=not writer, is_output=not reader)
            if reader and not writer and channel.data is None and reader.kernel.language.has_link_data:
                message = f"link '{channel.name}' is an input port that gets no data in a run: give d.link its data="
                notices.append(Notice("unfed-port", message, channel.where))
        elif writer or reader:
            _check_channel(channel, writer, reader)
        else:
            if channel.array is None and channel not in listed:
                message = f"no kernel uses channel '{channel.name}', so it is left out: use it or remove it"
                notices.append(Notice("unused-channel", message, channel.where))
            continue
        kept.append(channel)
    return replace(network, channels=tuple(kept), notices=tuple(notices))


def _ends(network: Network) -> tuple[dict[Channel, _End], dict[Channel, _End]]:
    writers: dict[Channel, _End] = {}
    readers: dict[Channel, _End] = {}
    declared: set[Channel | Buffer] = {*network.channels, *network.buffers}
    for kernel in network.kernels:
        for unit, body in enumerate(kernel.units):
            for access in walk(body):
                if isinstance(access, Read | Write):
                    _check_declared(access.channel, declared, access.where)
                    end = _End(kernel, unit, access.where)
                    first = (readers if isinstance(access, Read) else writers).setdefault(access.channel, end)
                    if (first.kernel, first.unit) != (kernel, unit):
                        raise _shared_end(access, first, end)
                elif isinstance(access, Load | Store) and isinstance(access.memory, Buffer):
                    _check_declared(access.memory, declared, access.where)
    return writers, readers


def _check_declared(resource: Channel | Buffer, declared: set[Channel | Buffer], where: Source) -> None:
    if resource not in declared:
        raise StallscopeError(
            f"'{resource.name}' belongs to another design ({resource.where}): declare it on this kernel's design", where
        )


def _shared_end(access: Read | Write, first: _End, second: _End) -> StallscopeError:
    role = "reader" if isinstance(access, Read) else "writer"
    problem = f"{'link' if access.channel.link else 'channel'} '{access.channel.name}' has two {role}s"
    if first.kernel is second.kernel:
        return StallscopeError(
            f"{problem}, compute units {first.unit} and {second.unit} of kernel '{first.kernel.name}': "
            f"give each unit its own, from {first.kernel.language.channel_for_each_unit}",
            second.where,
        )
    return StallscopeError(
        f"{problem}, kernel '{first.kernel.name}' ({first.where}) and kernel '{second.kernel.name}': "
        f"a channel has one {role}, so give each kernel its own",
        second.where,
    )


def _check_channel(channel: Channel, writer: _End | None, reader: _End | None) -> None:
    for end, other, role, missing in ((writer, reader, "written", "read"), (reader, writer, "read", "write")):
        if end and not other:
            raise StallscopeError(
                f"channel '{channel.name}' is {role} by kernel '{end.kernel.name}' ({end.where}), but no kernel "
                f"{missing}s it: {missing} it in a kernel, or declare it with d.link to make that end a port",
                channel.where,
            )


def _check_link(link: Channel, writer: _End | None, reader: _End | None) -> None:
    if not writer and not reader:
        raise StallscopeError(f"no kernel uses link '{link.name}': read it, write it or remove it", link.where)
    if writer and link.data is not None:
        raise StallscopeError(
            f"link '{link.name}' has data, but kernel '{writer.kernel.name}' writes it ({writer.where}): "
            "only an input port offers data, so remove one of the two",
            link.where,
        )


def _check_port(port: Channel, link: Link, *, is_input: bool, is_output: bool) -> None:
    for option, is_given, fits, kind, use in (
        ("lossy", link.lossy, is_input, "an input port", "written"),
        ("arrivals", link.arrivals is not None, is_input, "an input port", "written"),
        ("ready", link.ready is not None, is_output, "an output port", "read"),
        ("sideband", link.sideband, is_input or is_output, "a port", "both written and read"),
    ):
        if is_given and not fits:
            message = f"`{option}` is for {kind}, but link '{port.name}' is {use} within the design: leave it out"
            raise StallscopeError(message, port.where)
    words = 0 if port.data is None else len(port.data)
    if link.arrivals is not None and (times := len(link.arrivals) // 8) != words:
        raise StallscopeError(
            f"link '{port.name}' has {times:,} arrivals for {words:,} words of data: give one for each word", port.where
        )
