"""Says which sidebands do not reach a design's ports, and how to keep them."""

import json
from collections.abc import Iterator, Mapping, Sequence

from .blocks import Bits, Stream
from .editing import channel_accesses
from .errors import Notice
from .network import Network
from .resources import Channel
from .sidebands import SIDEBANDS
from .types import Struct


def how_to_keep(channel: Channel, ports: Sequence[Bits]) -> str:
    """`ports` are sidebands of a block that the channel's type has no fields for."""
    fields = ", ".join(f"{_signal(each)}=ss.uint({each.width})" for each in ports)
    remedy = f"make the type of '{channel.name}' an ss.struct with {fields} beside its data"
    if not channel.link:
        return remedy
    return f"{remedy}, and give its d.link {_keyword(channel, {_signal(each): _signal(each) for each in ports})}"


def lost_in_export(network: Network) -> Iterator[Notice]:
    """Unlike a run, an export cannot tell whether a signal ever leaves its default."""
    meant = {
        link: {name: name for name in _fields(link) if name in SIDEBANDS} for link in network.channels if link.link
    }
    uses = dict.fromkeys(meant, 0)
    for kernel in network.kernels:
        for channel, _ in {(each.channel, type(each)) for each in channel_accesses(kernel) if each.channel in uses}:
            uses[channel] += 1
        if not kernel.block:
            continue
        for stream, access in zip(kernel.block.streams, channel_accesses(kernel), strict=True):
            channel = access.channel
            if channel in meant:
                meant[channel] |= _on_sidebands(stream, channel)
            if not stream.is_input and (spare := [bits for bits, _ in stream.spare]):
                ports = ", ".join(each.port for each in spare)
                message = f"the export drops {ports} of block '{kernel.name}': {how_to_keep(channel, spare)}"
                yield Notice("lost-sideband", message, kernel.where)
    for port, signals in meant.items():
        stated = dict(port.link.sideband if port.link else ())
        packed = {key: field for key, field in signals.items() if key not in stated and field not in stated.values()}
        if packed and uses[port] < 2:
            message = (
                f"port '{port.name}' is exported with no {' or '.join(packed)}, and has {', '.join(packed.values())} "
                f"inside tdata: give its d.link {_keyword(port, packed)}, or for C and C++ add --sideband"
            )
            yield Notice("lost-sideband", message, port.where)


def _on_sidebands(stream: Stream, channel: Channel) -> dict[str, str]:
    """The field that the block has on each of its sidebands."""
    if not (stream.data and (fields := _fields(channel))):
        return {}
    return {
        _signal(bits): name for name, bits in zip(fields, stream.word, strict=True) if bits.port != stream.data.port
    }


def _fields(channel: Channel) -> list[str]:
    return [name for name, _ in channel.type.fields] if isinstance(channel.type, Struct) else []


def _signal(bits: Bits) -> str:
    return "t" + bits.port.rpartition("_")[2].lower().removeprefix("t")


def _keyword(channel: Channel, more: Mapping[str, str]) -> str:
    return f"sideband={json.dumps({**dict(channel.link.sideband if channel.link else ()), **more})}"
