"""Finds the objects of our own classes, such as streams, inside a variable's type."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from stallscope.frontend.c.llvm.debug import DebugInfo


class Part(NamedTuple):
    offset: int
    path: str
    """What follows the variable's name, such as `[2].out`."""
    type: dict[str, str]
    owner: dict[str, str]
    """The class that has it as a member, if any does."""


def parts_named(debug: DebugInfo, variable: str | None, name: str) -> list[Part]:
    """Those of class `hls::name`."""
    return list(parts_in(debug, debug.fields(variable).get("type", "null"), name))


def parts_in(debug: DebugInfo, node: str, name: str, owner: dict[str, str] | None = None) -> Iterator[Part]:
    fields = debug.bare(node)
    if fields.get("tag") == "DW_TAG_array_type":
        if inner := list(parts_in(debug, fields["baseType"], name, owner)):
            stride = int(debug.bare(fields["baseType"]).get("size", 0)) // 8
            for position, subscripts in enumerate(itertools.product(*map(range, dimensions(debug, fields)))):
                index = "".join(f"[{each}]" for each in subscripts)
                yield from (
                    each._replace(offset=each.offset + position * stride, path=index + each.path) for each in inner
                )
    elif is_ours(debug, fields, name):
        yield Part(0, "", fields, owner or {})
    elif fields.get("tag") in ("DW_TAG_structure_type", "DW_TAG_class_type"):
        for member in debug.members(fields):
            offset, own = int(debug.fields(member).get("offset", 0)) // 8, debug.name(member)
            for each in parts_in(
                debug, member, name, owner if owner and owner.get("name", "").startswith('"stream_of') else fields
            ):
                yield each._replace(offset=each.offset + offset, path=f".{own}{each.path}" if own else each.path)


def is_ours(debug: DebugInfo, type: dict[str, str], name: str) -> bool:
    return type.get("name", "").strip('"').partition("<")[0] == name and debug.name(type.get("scope")) == "hls"


def dimensions(debug: DebugInfo, array: dict[str, str]) -> list[int]:
    return [max(int(debug.fields(each).get("count", "0")), 0) for each in debug.items(array["elements"])]


def template_arguments(debug: DebugInfo, type: dict[str, str]) -> list[str]:
    """The node of each type, and the digits of each number."""
    nodes = map(debug.fields, debug.items(type.get("templateParams")))
    return [each["value"].split()[-1] if "value" in each else each["type"] for each in nodes]
