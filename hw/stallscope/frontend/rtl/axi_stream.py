"""Finds a Verilog module's AXI4-Stream ports by their prefixes, and says what drives its other inputs."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from stallscope.design.blocks import Bits, Drive, Port, Stream
from stallscope.design.errors import StallscopeError
from stallscope.design.resources import Channel
from stallscope.design.spelling import no_such
from stallscope.design.types import Struct, byte_size

_SIDEBANDS = {"keep": -1, "strb": -1, "last": 1, "user": 0, "id": 0, "dest": 0}
"""With the value that stands for an absent one."""
_CLOCK = re.compile(r"(\w+_)?(a?clk|clock)(_i|_in)?", re.IGNORECASE)
_RESET = re.compile(r"(\w+?_)??[as]?(?P<early>n_?)?(rst|reset)(?P<low>_?[nb]|_l)?(_?i|_in)?", re.IGNORECASE)
_VALID = re.compile(r"(\w+)_t?valid", re.IGNORECASE)


class Interface:
    def __init__(self, module: str, ports: Sequence[Port]) -> None:
        self._module, self._ports = f"module '{module}'", ports
        self._by_name = {port.name.lower(): port for port in ports}
        self._used: set[str] = set()

    def streams(self, prefix: str, channels: Sequence[Channel], *, is_input: bool) -> Iterator[Stream]:
        """Several channels share ports that are so many times as wide, the first in the low bits."""
        prefix, count = prefix.rstrip("_"), len(channels)
        ports = self._signals(prefix, is_input)
        if ports["valid"].width != count:
            wide = ports["valid"].width
            raise StallscopeError(
                f"'{ports['valid'].name}' of {self._module} has {_bits(wide)}, one for each stream: "
                f"give '{prefix}' {f'a list of {wide} channels' if wide > 1 else 'one channel'}, not {count}"
            )
        for signal, port in ports.items():
            if port.width % count or (signal in ("ready", "last") and port.width != count):
                raise StallscopeError(
                    f"'{port.name}' of {self._module} has {_bits(port.width)}, which does not suit "
                    f"'{ports['valid'].name}' with {count}: correct its width"
                )
        self._used |= {port.name for port in ports.values()}
        for number, channel in enumerate(channels):
            parts = {key: Bits(p.name, number * (p.width // count), p.width // count) for key, p in ports.items()}
            yield self._stream(f"{prefix}[{number}]" if count > 1 else prefix, parts, channel, is_input)

    def tied(self, ties: Mapping[str, Drive | int]) -> tuple[tuple[Port, ...], list[str]]:
        """All ports, once the streams have been asked for. Also the inputs that got 0 for want of anything else."""
        free = {port.name: port for port in self._ports if port.is_input and port.name not in self._used}
        for name, value in ties.items():
            if name not in free:
                raise StallscopeError(f"in {self._module}, {no_such('free input', name, free)}")
            width = free[name].width
            if not (width == 1 if isinstance(value, Drive) else -(1 << width - 1) <= value < 1 << width):
                raise StallscopeError(f"'{name}' of {self._module} has {_bits(width)}: tie it to a number that fits")
        drives = {name: ties.get(name, _by_convention(port)) for name, port in free.items()}
        left = [name for name, drive in drives.items() if drive is None]
        self._check_streams_are_joined(left)
        if Drive.CLOCK not in drives.values() and (single := [name for name in left if free[name].width == 1]):
            raise StallscopeError(
                f"{self._module} has no port 'clk': say which input is its clock, as in tie={{'{single[0]}': 'clk'}}"
            )
        return tuple(replace(p, tie=drives[p.name] or 0) if p.name in free else p for p in self._ports), left

    def _signal(self, prefix: str, signal: str) -> Port | None:
        return self._by_name.get(f"{prefix}_t{signal}".lower()) or self._by_name.get(f"{prefix}_{signal}".lower())

    def _prefixes(self) -> list[str]:
        return [match[1] for port in self._ports if (match := _VALID.fullmatch(port.name))]

    def _signals(self, prefix: str, is_input: bool) -> dict[str, Port]:
        ports = {key: port for key in ("valid", "ready", "data", *_SIDEBANDS) if (port := self._signal(prefix, key))}
        if not ports:
            raise StallscopeError(
                f"{self._module} has no port '{prefix}_tvalid': {no_such('stream', prefix, self._prefixes())}"
            )
        for signal in ("valid", "ready", "data"):
            if signal not in ports:
                raise StallscopeError(
                    f"{self._module} has no port '{prefix}_t{signal}': add it, in a wrapper if need be"
                )
        if ports["valid"].name in self._used:
            raise StallscopeError(f"stream '{prefix}' of {self._module} is given twice: give it once")
        if ports["valid"].is_input != is_input:
            right = "outputs" if is_input else "inputs"
            raise StallscopeError(f"stream '{prefix}' is one of the {right} of {self._module}: move it to {right}=")
        for signal, port in ports.items():
            if port.is_input != (is_input != (signal == "ready")):
                raise StallscopeError(
                    f"'{port.name}' of {self._module} goes the wrong way for its stream: turn it round. If the module "
                    "names its ports by their direction, write a wrapper that gives each stream's ports one prefix"
                )
        return ports

    def _stream(self, name: str, parts: dict[str, Bits], channel: Channel, is_input: bool) -> Stream:
        """Fields that are named after sidebands go there, unless `tdata` is as wide as the whole word."""
        data, type = parts["data"], channel.type
        fields = [(key, each.bits) for key, each in type.fields] if isinstance(type, Struct) else [("", type.bits)]
        stated = {key: signal[1:] for signal, key in channel.link.sideband} if channel.link else {}
        named = {key: signal for key, _ in fields if (signal := stated.get(key) or _sideband(key)) in parts}
        rest = sum(bits for key, bits in fields if key not in named)
        if data.width != rest and (data.width == type.bits or (data.width != -(-rest // 8) * 8)):
            if data.width not in (type.bits, 8 * byte_size(type)):
                beside = f" beside {', '.join(named)}" if named else ""
                raise StallscopeError(
                    f"'{data.port}' of {self._module} has {_bits(data.width)}, but '{channel.name}' has {rest}{beside}"
                    f" ({type}): change the channel's type or the module's parameters"
                )
            named = {}
        word, start = [], data.start
        for key, bits in fields:
            word.append(parts[named[key]] if key in named else Bits(data.port, start, bits))
            start += bits * (key not in named)
            if word[-1].width != bits:
                raise StallscopeError(
                    f"'{word[-1].port}' of {self._module} has {_bits(word[-1].width)}, but field '{key}' of "
                    f"'{channel.name}' has {bits}: change the field's type or the module's parameters"
                )
        spare = tuple(
            (parts[signal], absent % (1 << parts[signal].width))
            for signal, absent in _SIDEBANDS.items()
            if signal in parts and signal not in named.values()
        )
        has_keep = "keep" in named.values() and 8 * parts["keep"].width == data.width
        keep = parts["keep"] if has_keep else None
        lacks_strobes = {"strb", "keep"} <= parts.keys() and "strb" not in named.values()
        copies = ((parts["strb"], parts["keep"]),) if lacks_strobes else ()
        return Stream(name, is_input, parts["valid"], parts["ready"], tuple(word), spare, data, keep, copies)

    def _check_streams_are_joined(self, left: Collection[str]) -> None:
        for prefix in self._prefixes():
            valid, ready = self._signal(prefix, "valid"), self._signal(prefix, "ready")
            if valid and ready and (driven := valid if valid.is_input else ready).name in left:
                idle = {driven.name: int(ready.is_input)}
                raise StallscopeError(
                    f"stream '{prefix}' of {self._module} has no channel: give it one in "
                    f"{'inputs' if valid.is_input else 'outputs'}=, or say tie={idle}"
                )


def _sideband(field: str) -> str | None:
    return next((signal for signal in _SIDEBANDS if field.lower() in (signal, f"t{signal}")), None)


def _by_convention(port: Port) -> Drive | None:
    if port.width == 1 and _CLOCK.fullmatch(port.name):
        return Drive.CLOCK
    if port.width == 1 and (match := _RESET.fullmatch(port.name)):
        return Drive.INVERTED_RESET if match["low"] or match["early"] else Drive.RESET
    return None


def _bits(count: int) -> str:
    return f"{count} bit{'s' * (count != 1)}"
