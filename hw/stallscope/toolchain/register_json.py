"""`registers.json`: all that a driver needs to know of an exported design."""

import enum
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

from stallscope.design.errors import Source
from stallscope.design.network import WORK_DIM, Implicit, Parameter
from stallscope.design.resources import Channel, Pointer
from stallscope.design.types import Float, Int, Struct, Type, Vector, byte_size, member_offset
from stallscope.gateware.axi_memory.external import bus_faults
from stallscope.gateware.ports import StreamPort, master_prefixes, stream_ports
from stallscope.gateware.register_map import AXI_BYTES, Access, Control, KernelRegisters, Register, RegisterMap, Status
from stallscope.schedule.actions import GlobalLoad
from stallscope.schedule.plan import KernelPlan, PointerPart, Schedule

_FORMAT = 1


def describe_registers(schedule: Schedule, layout: RegisterMap, module: str) -> dict[str, Any]:
    """`registers` has the addresses. Everything else refers to a register by its name."""
    flags = {layout.control: _flags(Control), layout.status: _flags(Status)}
    return {
        "format": _FORMAT,
        "top": module,
        "clock_mhz": schedule.network.clock_mhz,
        "address_bits": (layout.end - 1).bit_length(),
        "registers": [_register(register) | flags.get(register, {}) for register in layout.registers],
        "streams": [_stream(port, schedule.channels[port.channel].channel, layout) for port in stream_ports(schedule)],
        "memories": [
            {"port": prefix, "bank": bank, "bytes": schedule.memory.banks[bank].size, "page": layout.pages[bank].name}
            | {"data_bits": 8 * AXI_BYTES, "alignment": schedule.memory.row_bytes}
            for bank, prefix in master_prefixes(schedule).items()
        ],
        "buffers": list(_buffers(schedule, layout)),
        "kernels": [_kernel(plan, layout.kernels.get(number)) for number, plan in enumerate(schedule.kernels)],
        "sites": [
            {"id": site.id, **_unit(schedule, site.unit), "op": site.op, "target": site.target, **_line(site.where)}
            | {"bytes": -(-site.bits // 8), "counters": _counters(layout.sites, number)}
            for number, site in enumerate(schedule.sites)
        ],
        "channels": [
            {"name": plan.channel.name, "kind": "link" if plan.channel.link else "channel", "depth": plan.depth}
            | {"counters": _counters(layout.channels, number)}
            for number, plan in enumerate(schedule.channels)
        ],
        "units": [
            _unit(schedule, number) | {"counters": _counters(layout.units, number)}
            for number in range(len(schedule.units))
        ],
        "faults": [
            {"check": number, **_unit(schedule, fault.unit), **_line(fault.where)}
            | {"message": fault.message, "signed": fault.signed}
            for number, fault in enumerate(schedule.faults)
        ]
        + list(_bus_faults(schedule)),
        "warnings": [
            {"bit": bit, "code": notice.code, "message": notice.message} | (_line(notice.where) if notice.where else {})
            for notice, bit in (schedule.cautions.items() if layout.cautions else ())
        ],
    }


def _register(register: Register) -> dict[str, Any]:
    described = {"name": register.name, "address": register.address, "bits": register.bits}
    # A reset value is given by the word, since many readers of JSON round a number above 2**53.
    reset = [register.reset >> 32 * word & 0xFFFFFFFF for word in range(register.words)]
    has_reset = register.reset or register.access is Access.READ_WRITE
    return described | {"access": register.access.value} | ({"reset": reset} if has_reset else {})


def _stream(port: StreamPort, link: Channel, layout: RegisterMap) -> dict[str, Any]:
    signals, dropped = {each.name: each for each in port.signals}, layout.dropped.get(port.channel)
    data = signals["tdata"].type if "tdata" in signals else Struct(())
    return {
        "name": link.name,
        "prefix": port.prefix,
        "direction": "in" if port.is_input else "out",
        "bytes": byte_size(data),
        "type": _type(data),
        "sidebands": [
            {"signal": signal, "field": field, "bits": signals[signal].bits}
            for signal, field in (link.link.sideband if link.link else ())
        ],
        "dropped": dropped.name if dropped else None,
    }


def _flags(flags: type[enum.IntFlag]) -> dict[str, Any]:
    return {"flags": {name.lower(): flag.bit_length() - 1 for name, flag in flags.__members__.items()}}


def _type(type: Type) -> dict[str, Any]:
    if isinstance(type, Int):
        return {"kind": "int" if type.signed else "uint", "bits": type.bits}
    if isinstance(type, Float):
        return {"kind": "float", "bits": type.bits}
    if isinstance(type, Vector):
        return {"kind": "vector", "bits": type.bits, "lanes": type.lanes, "element": _type(type.element)}
    fields = [
        {"name": name, "offset": member_offset(type, position), "type": _type(field)}
        for position, (name, field) in enumerate(type.fields)
    ]
    return {"kind": "struct", "bits": type.bits, "fields": fields}


def _buffers(schedule: Schedule, layout: RegisterMap) -> Iterator[dict[str, Any]]:
    prefixes = master_prefixes(schedule)
    for buffer, placed in schedule.memory.placements.items():
        port = prefixes.get(placed.bank)
        yield {
            "name": buffer.name,
            "port": port or "s_axil",
            "address": placed.address + (0 if port else layout.banks[placed.bank].address),
            "count": buffer.count,
            "stride": placed.stride,
            "bytes": byte_size(buffer.type),
            "type": _type(buffer.type),
            "preloaded": buffer.data is not None and not port,
            "pointer": {"bank": placed.bank, "first": placed.address // placed.stride, "count": buffer.count},
        }


def _bus_faults(schedule: Schedule) -> Iterator[dict[str, Any]]:
    prefixes = master_prefixes(schedule)
    for number, (bank, unit, access) in enumerate(bus_faults(schedule), len(schedule.faults)):
        what = f"{'a load from' if isinstance(access, GlobalLoad) else 'a store to'} '{access.memory.name}'"
        message = f"{prefixes[bank]} answered {what} with an error, in the burst at address {{value}}"
        yield {"check": number, **_unit(schedule, unit), **_line(access.where), "message": message, "signed": False}


def _kernel(plan: KernelPlan, mapped: KernelRegisters | None) -> dict[str, Any]:
    kernel = plan.kernel
    described = {"name": kernel.name, "units": len(plan.units), "autorun": kernel.autorun}
    if mapped is None:
        return described | {"start": None, "parameters": [], "ndrange": None}
    names = {argument.key: register.name for argument, register in zip(plan.arguments, mapped.arguments, strict=True)}
    ndrange = None
    if kernel.ndrange:
        ndrange = {
            "groups": [mapped.groups.name, names[Implicit.GROUP_COUNT]],
            "local_size": names[Implicit.LOCAL_SIZE],
            "work_dim": names.get(WORK_DIM.name),
            "required_local_size": kernel.required_local_size,
            "most_local_size": kernel.most_local_size,
        }
    parameters = [_parameter(parameter, names) for parameter in kernel.declared_parameters]
    return described | {"start": mapped.start.name, "parameters": parameters, "ndrange": ndrange}


def _parameter(parameter: Parameter | Pointer, names: Mapping[Any, str]) -> dict[str, Any]:
    described = {"name": parameter.name, "type": _type(parameter.type)}
    if isinstance(parameter, Pointer):
        return described | {"pointer": {part.value: names[parameter.name, part] for part in PointerPart}}
    local = {"local_bytes": parameter.local_bytes} if parameter.is_local_size else {}
    return described | {"register": names[parameter.name]} | local


def _unit(schedule: Schedule, position: int) -> dict[str, Any]:
    return {"kernel": schedule.units[position].kernel.name, "unit": schedule.units[position].number}


def _line(where: Source) -> dict[str, Any]:
    return {"file": PurePath(where.file).name, "line": where.line}


def _counters(groups: list[dict[str, Register]], position: int) -> dict[str, str]:
    """`groups` is empty in a design without counters."""
    return {field: register.name for field, register in groups[position].items()} if groups else {}
