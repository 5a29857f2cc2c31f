"""A module's debug information: the user's lines, names and C types, of which LLVM's own types keep little."""

import os
import re

from stallscope.design import limits
from stallscope.design.errors import Source, StallscopeError
from stallscope.design.types import U64, Type

from ..c_types import BYTE, data_name, number_type, padded_struct, row_of, with_padding_as_data
from .frames import Frame, Inlined, chain_of
from .syntax import unquoted

_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,)]+)')
_ITEM = re.compile(r"!\d+|null")
_TRANSPARENT = {f"DW_TAG_{tag}" for tag in ("typedef", "enumeration_type", "member", "inheritance")}
_TRANSPARENT |= {f"DW_TAG_{qualifier}_type" for qualifier in ("const", "volatile", "restrict", "atomic")}


class DebugInfo:
    """Nodes are named as they are printed, `!12`, and read only when they are asked for."""

    def __init__(self, nodes: dict[str, str], libraries: tuple[str, ...] = ()) -> None:
        """Code in the folders `libraries` belongs to the line that calls it. With any, lines know their frames."""
        self._nodes, self._libraries = nodes, libraries
        self._frames: dict[tuple[str, str | None], Frame] = {}
        self._fields: dict[str, dict[str, str]] = {}
        self._lines: dict[str, Source | None] = {}
        self._types: dict[str, Type] = {}

    def fields(self, node: str | None) -> dict[str, str]:
        if node is None:
            return {}
        if node not in self._fields:
            self._fields[node] = dict(_FIELD.findall(self._nodes.get(node, "")))
        return self._fields[node]

    def items(self, node: str | None) -> list[str]:
        return _ITEM.findall(self._nodes.get(node or "", ""))

    def kind(self, node: str | None) -> str:
        """Such as `DILocation`."""
        return self._nodes.get(node or "", "").partition("(")[0].rpartition("!")[2]

    def name(self, node: str | None) -> str:
        return unquoted(self.fields(node).get("name", '""')).decode(errors="replace")

    def where(self, node: str | None) -> Source | None:
        """Of a location or a declaration. Code that the compiler made up has none."""
        if node is None:
            return None
        if node not in self._lines:
            fields = self.fields(node)
            file = self.fields(fields.get("file") or self.fields(fields.get("scope")).get("file"))
            line, name = int(fields.get("line", 0)), os.fsdecode(unquoted(file.get("filename", '""')))
            found = Source(os.path.normpath(name), line) if line and name else None
            if self._libraries and self.kind(node) == "DILocation":
                if found and found.file.startswith(self._libraries):
                    found = self.where(fields.get("inlinedAt"))
                elif found:
                    found = Inlined(found, self._frame(fields, found))
            self._lines[node] = found
        return self._lines[node]

    def function_of(self, node: str | None) -> str | None:
        """The one in which a location, a block or a variable lies."""
        while node and self.kind(node) != "DISubprogram":
            node = self.fields(node).get("scope")
        return node

    def _frame(self, location: dict[str, str], line: Source) -> Frame:
        key = function, call = self.function_of(location["scope"]) or "", location.get("inlinedAt")
        if key not in self._frames:
            name, where = self.name(function).partition("<")[0], self.where(function) or line
            self._frames[key] = Frame(function, name, where, chain_of(self.where(call)))
        return self._frames[key]

    def parameters(self, function: str | None) -> dict[int, str]:
        """The variable of each named parameter, by position."""
        variables = self.items(self.fields(function).get("retainedNodes"))
        return {int(self.fields(node)["arg"]) - 1: node for node in variables if "arg" in self.fields(node)}

    def parameter_types(self, function: str | None) -> list[str]:
        return self.items(self.fields(self.fields(function).get("type")).get("types"))[1:]

    def pointee(self, node: str) -> Type:
        """What a pointer points at. For `void` that is a byte."""
        return self.type(self.bare(node).get("baseType", "null"))

    def pointee_name(self, node: str) -> str:
        return self.name(self.bare(node).get("baseType"))

    def shape(self, node: str) -> tuple[tuple[int, ...], Type]:
        """The sizes of an array's dimensions, of which anything else has none, and the type of an element."""
        fields = self.bare(node)
        if fields.get("tag") != "DW_TAG_array_type" or "DIFlagVector" in fields.get("flags", ""):
            return (), self.type(node)
        counts = (self.fields(each).get("count", "0") for each in self.items(fields["elements"]))
        inner, element = self.shape(fields["baseType"])
        return (*(max(int(count), 0) for count in counts), *inner), element

    def type(self, node: str) -> Type:
        """With C's layout: padding is a field, a vector of three has four lanes, and a `half` is its 16 bits."""
        if node not in self._types:
            self._types[node] = self._converted(node)
        return self._types[node]

    def bare(self, node: str) -> dict[str, str]:
        """The fields of a type, behind its typedefs and qualifiers."""
        return self.fields(self._layers(node)[-1])

    def _layers(self, node: str) -> list[str | None]:
        """A type's typedefs and qualifiers, and last what they stand for."""
        layers: list[str | None] = [node]
        while len(layers) <= len(self._nodes) and self.fields(layers[-1]).get("tag") in _TRANSPARENT:
            layers.append(self.fields(layers[-1]).get("baseType"))
        return layers

    def _converted(self, node: str) -> Type:
        fields = self.bare(node)
        bits = int(fields.get("size", 0))
        if bits > limits.WORD_BITS:
            raise StallscopeError(
                f"this type has {bits:,} bits, and a channel's word or a buffer's element at most "
                f"{limits.WORD_BITS:,}: split it",
                self.where(node),
            )
        if bits == 0:
            return BYTE
        match fields.get("tag"):
            case "DW_TAG_pointer_type" | "DW_TAG_reference_type":
                return U64
            case "DW_TAG_array_type":
                element = self.shape(fields["baseType"])[1]
                is_vector = "DIFlagVector" in fields.get("flags", "")
                lanes = int(self.fields(self.items(fields["elements"])[0])["count"]) if is_vector else None
                return row_of(element, bits // element.bits, lanes)
            case "DW_TAG_structure_type" | "DW_TAG_class_type":
                if any("DIFlagBitField" in self._nodes[each] for each in self.members(fields)):
                    return row_of(BYTE, bits // 8)
                members = self._members(fields)
                is_wrapper = self._libraries and len(members) == 1 and members[0][2].bits == bits
                return members[0][2] if is_wrapper else padded_struct(members, bits // 8)
            case "DW_TAG_union_type" if self._libraries:
                return row_of(BYTE, bits // 8)
            case "DW_TAG_union_type":
                name, _, largest = max(self._members(fields), key=lambda member: member[2].bits)
                return padded_struct([(name, 0, with_padding_as_data(largest))], bits // 8)
        return number_type(bits, fields.get("encoding", ""), map(self.name, self._layers(node)))

    def members(self, fields: dict[str, str]) -> list[str]:
        """The members and base classes that hold data."""

        def holds_data(node: str) -> bool:
            own, type = self.fields(node), self.bare(node)
            if "size" not in own and own.get("tag") != "DW_TAG_inheritance":
                return False
            return type.get("tag") not in ("DW_TAG_structure_type", "DW_TAG_class_type") or bool(self.members(type))

        return list(filter(holds_data, self.items(fields.get("elements"))))

    def _members(self, fields: dict[str, str]) -> list[tuple[str, int, Type]]:
        """Each one's name, offset in bytes and type."""
        nodes = sorted(self.members(fields), key=lambda node: int(self.fields(node).get("offset", 0)))
        return [
            (data_name(self.name(node)) or f"_{number}", int(self.fields(node).get("offset", 0)) // 8, self.type(node))
            for number, node in enumerate(nodes)
        ]
