"""The options that say, for a bare OpenCL C or C++ file, what lies beyond its ports."""

import argparse
import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stallscope.builder.io_channels import IoChannels
from stallscope.builder.traffic import checked_arrivals, checked_pattern
from stallscope.design import limits
from stallscope.design.errors import StallscopeError
from stallscope.design.resources import Channel, Link
from stallscope.design.sidebands import checked_sideband
from stallscope.design.spelling import no_such

from .npy_files import load_array
from .option_values import parse_whole

_KINDS = {"--lossy": "input port", "--arrivals": "input port", "--ready": "output port"}


@dataclass(frozen=True)
class PortOption:
    flag: str
    name: str
    """Of a port, of its `io`, or of its array."""
    value: str

    def __str__(self) -> str:
        return f"{self.flag} {self.name}"

    @property
    def is_file(self) -> bool:
        return self.value.lower().endswith(".npy")


def port_options(options: argparse.Namespace) -> list[PortOption]:
    return [
        *(PortOption("--lossy", name, "") for name in options.lossy),
        *(PortOption(f"--{flag}", *each) for flag in _READERS for each in getattr(options, flag)),
    ]


def describe_ports(
    io: IoChannels, names: Mapping[Channel, Collection[str]], inputs: Collection[Channel], given: Collection[PortOption]
) -> None:
    """`names` has what an option may call each port. The inputs must have their data. A later option overrides."""
    for option in given:
        kind = _KINDS.get(option.flag, "port")
        fitting = [port for port in names if kind == "port" or (port in inputs) == (kind == "input port")]
        ports = [port for port in fitting if option.name in names[port]]
        if not ports and any(option.name in each for each in names.values()):
            raise StallscopeError(f"{option}: that is no {kind}, which this option is for; name one, or leave it out")
        if not ports:
            known = dict.fromkeys(name for port in fitting for name in names[port])
            raise StallscopeError(f"{option}: {no_such(kind, option.name, known)}")
        for port in ports:
            now, flag = io.as_port(port), option.flag.removeprefix("--")
            link = now.link or Link()
            io.describe(port, replace(link, lossy=True) if flag == "lossy" else _READERS[flag](link, now, option))


def _with_rate(link: Link, port: Channel, option: PortOption) -> Link:
    try:
        rate = float(option.value)
    except ValueError:
        rate = math.nan
    if not rate > 0:
        raise StallscopeError(f"{option} is {option.value!r}: give a number of Gbit/s above 0, such as 100")
    return replace(link, gbit_per_s=limits.checked_quantity(rate, str(option), None))


def _with_arrivals(link: Link, port: Channel, option: PortOption) -> Link:
    wanted = "WORDS/CYCLES for bursts, a cycle for each word with commas, or a file that ends in .npy"
    if "/" not in option.value or option.is_file:
        return replace(link, arrivals=checked_arrivals(_numbers(option, wanted), str(option), None))
    burst, period = (parse_whole(each) or 0 for each in option.value.partition("/")[::2])
    if not 0 < burst <= period <= limits.LAST_ARRIVAL:
        raise StallscopeError(f"{option} is {option.value!r}: give {wanted}. 64/1000 is 64 words in every 1,000 cycles")
    count = 0 if port.data is None else len(port.data)
    if count > limits.ARRIVALS or count // burst * period > limits.LAST_ARRIVAL:
        raise StallscopeError(
            f"{option} can time at most {limits.ARRIVALS:,} words, up to cycle {limits.LAST_ARRIVAL:,}: give fewer"
        )
    bursts, within = np.divmod(np.arange(count), burst)
    return replace(link, arrivals=checked_arrivals(bursts * period + within, str(option), None))


def _with_ready(link: Link, port: Channel, option: PortOption) -> Link:
    wanted = "a pattern such as 1,0,0,0, or a file that ends in .npy"
    pattern = [*map(int, option.value)] if re.fullmatch("[01]+", option.value) else _numbers(option, wanted)
    return replace(link, ready=checked_pattern(pattern, str(option), None))


def _with_sideband(link: Link, port: Channel, option: PortOption) -> Link:
    fields = dict(link.sideband) | dict(_pairs(option))
    return replace(link, sideband=checked_sideband(port.type, fields, str(option), port.where))


def _pairs(option: PortOption) -> Iterator[tuple[str, str]]:
    for pair in option.value.split(","):
        if not (found := re.fullmatch(r"\s*(\w+)\s*[:=]\s*(\w+)\s*", pair)):
            raise StallscopeError(
                f"{option} has {pair!r}: give SIGNAL:FIELD with commas, such as tlast:last,tkeep:keep"
            )
        yield found[1], found[2]


def _numbers(option: PortOption, wanted: str) -> Any:
    if option.is_file:
        return load_array(option.value, str(option))
    numbers = [parse_whole(each) for each in option.value.split(",")]
    if None in numbers:
        raise StallscopeError(f"{option} has {option.value.split(',')[numbers.index(None)]!r}: give {wanted}")
    return numbers


_READERS: dict[str, Callable[[Link, Channel, PortOption], Link]] = {
    "rate": _with_rate,
    "arrivals": _with_arrivals,
    "ready": _with_ready,
    "sideband": _with_sideband,
}
