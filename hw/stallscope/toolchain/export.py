# amaranth: UnusedElaboratable=no
"""The files that take a design to other tools: its Verilog, the description of its registers and a FuseSoC core."""

import json
import re
from dataclasses import dataclass
from typing import Any

from stallscope.design.errors import StallscopeError
from stallscope.gateware.pins import Pins
from stallscope.gateware.register_map import RegisterMap
from stallscope.schedule.plan import Schedule
from stallscope.toolchain.printer.names import RESERVED
from stallscope.toolchain.register_json import describe_registers
from stallscope.toolchain.verilog import is_system_verilog, to_verilog

# Verilator renames a module with two underscores in a row, or with a long name, and then cannot find it.
_MODULE_NAME = re.compile(r"[A-Za-z](?:_?[A-Za-z0-9])*")
_LONGEST_MODULE_NAME = 100

# The name is quoted because YAML reads some words, such as `no`, as booleans.
_CORE = """\
CAPI=2:
name: "::{module}:0"
description: A dataflow design from Stallscope, with AXI4-Stream ports and AXI4-Lite registers

filesets:
  rtl:
    files: ["{module}.v"{tables}]
    file_type: {language}

targets:
  default:
    filesets: [rtl]
    toplevel: "{module}"
  lint:
    filesets: [rtl]
    toplevel: "{module}"
    flow: lint
    flow_options:
      tool: verilator
      verilator_options: [-Wall]
"""
_START = re.compile(
    rb'// Written by Stallscope|\{\s+"format": 1,\s+"top": |CAPI=2:\s+name: .*\s+description: .* from Stallscope'
)


@dataclass(frozen=True)
class Export:
    files: dict[str, str]
    """Each file's text, by its name."""
    registers: dict[str, Any]
    """What `registers.json` holds."""


def export(schedule: Schedule, *, module: str = "top", counters: bool = True) -> Export:
    pins = Pins(schedule, counters=counters)
    _check_module_name(module, {"clk", "rst", *pins.signature.members})
    registers = describe_registers(schedule, RegisterMap(schedule, counters=counters), module)
    verilog, tables = to_verilog(pins, name=module), schedule.network.tables
    core = _CORE.format(
        module=module,
        language="systemVerilogSource" if is_system_verilog(verilog) else "verilogSource-2005",
        tables="".join(f', "{name}": {{file_type: user, copyto: "{name}"}}' for name in tables),
    )
    texts = verilog, _record_on_each_line(registers), core
    return Export(tables | dict(zip(file_names(module), texts, strict=True)), registers)


def file_names(module: str) -> tuple[str, ...]:
    return f"{module}.v", "registers.json", f"{module}.core"


def looks_exported(content: bytes) -> bool:
    """Whether it starts as one of an export's files does."""
    return bool(_START.match(content))


def _check_module_name(name: str, ports: set[str]) -> None:
    if not _MODULE_NAME.fullmatch(name) or len(name) > _LONGEST_MODULE_NAME:
        raise StallscopeError(
            f"{name!r} cannot name a Verilog module: start with a letter, and use at most {_LONGEST_MODULE_NAME} "
            "ASCII letters and digits, with single underscores between them"
        )
    if name in RESERVED or name in ports:
        clash = "one of the module's ports" if name in ports else "a reserved word to Verilog tools"
        raise StallscopeError(f"{name!r} is {clash}: name the module otherwise, such as {name}_top")


def _record_on_each_line(members: dict[str, Any]) -> str:
    def text(value: Any) -> str:
        if value and isinstance(value, list):
            return "[\n" + ",\n".join(f"    {json.dumps(record)}" for record in value) + "\n  ]"
        return json.dumps(value)

    return "{\n" + ",\n".join(f'  "{name}": {text(value)}' for name, value in members.items()) + "\n}\n"
