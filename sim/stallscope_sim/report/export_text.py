"""What `stallscope verilog` tells a person: the files, and what the hardware expects of its surroundings."""

from collections.abc import Mapping, Sequence
from typing import Any, TextIO

from stallscope.design.errors import Notice
from stallscope.toolchain.export import Export
from stallscope_sim.engine.wording import counted

from .formatting import short_path
from .printer import Printer

_MOST_NAMES = 8


def print_export(exported: Export, folder: str, warnings: Sequence[Notice], stream: TextIO) -> None:
    printer, described = Printer(stream, everything=True), exported.registers
    printer.warnings(warnings)
    printer.say(f"Wrote {', '.join(exported.files)} to {short_path(folder)}.", "bold")
    printer.say(f"Module {described['top']} keeps the design's rates with a clock of {described['clock_mhz']:g} MHz.")
    printer.say(
        f"AXI4-Lite: {counted(len(described['registers']), 'register')}, {described['address_bits']} address bits."
    )
    kernels, buffers = described["kernels"], [each for each in described["buffers"] if each["port"] == "s_axil"]
    for title, names in (
        ("Streams", [_stream(port) for port in described["streams"]]),
        ("AXI4 masters", [f"{each['port']} ({counted(each['bytes'], 'byte')})" for each in described["memories"]]),
        ("Running from reset", [kernel["name"] for kernel in kernels if kernel["autorun"]]),
        ("Waiting for a launch", [kernel["name"] for kernel in kernels if not kernel["autorun"]]),
        ("Buffers that start with their data", [buffer["name"] for buffer in buffers if buffer["preloaded"]]),
        ("Buffers that start as zeros", [buffer["name"] for buffer in buffers if not buffer["preloaded"]]),
    ):
        if names:
            rest = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
            printer.say(f"{title}: {', '.join(names[:_MOST_NAMES])}{rest}.")
    external = [each for each in described["buffers"] if each["port"] != "s_axil"]
    for each in external[:_MOST_NAMES]:
        room = counted(each["count"], "element")
        printer.say(f"{each['name']} has room for {room}, from {each['address']:#x} on {each['port']}.")
    if len(external) > _MOST_NAMES:
        printer.say(f"registers.json has the room of {len(external) - _MOST_NAMES:,} more.")
    if buffers:
        size = sum(each["count"] * each["stride"] for each in buffers)
        printer.say(f"The buffers take {counted(size, 'byte')} of on-chip RAM.")


def _stream(port: Mapping[str, Any]) -> str:
    signals = [f"{8 * port['bytes']} bits", *(each["signal"] for each in port["sidebands"])]
    return f"{port['prefix']} ({' + '.join(signals)})"
