"""A block of the user's own RTL, and how its ports meet channels.

In a network it is an autorun `Kernel` whose body is never scheduled. That body only lists what the block can be seen to
do: a `Read` or a `Write` for each of its streams, in their order, and the checks on their handshakes.
"""

import enum
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

MOST_QUIET_CYCLES = 1 << 31
QUIET_CYCLES = 10_000
"""What is assumed of a block whose user promises nothing."""

TAP_FOLDER, TAPPED_CYCLES = "taps", 1 << 20
"""For so many cycles, each site of a block with a stand-in writes its words to this folder of a simulator."""


@dataclass(frozen=True, slots=True)
class Bits:
    """A part of a port."""

    port: str
    start: int
    width: int


@dataclass(frozen=True, slots=True)
class Stream:
    name: str
    is_input: bool
    valid: Bits
    ready: Bits
    word: tuple[Bits, ...]
    """Where the bits of the channel's word are, the lowest first."""
    spare: tuple[tuple[Bits, int], ...] = ()
    """The sidebands that the word has no field for, each with the value that AXI gives an absent one."""
    data: Bits | None = None
    keep: Bits | None = None
    """If the word holds it, each of its bits says whether a byte of `data` means anything."""
    copies: tuple[tuple[Bits, Bits], ...] = ()
    """A spare sideband that stands for another instead of a constant, as `tstrb` does for `tkeep`."""

    def meaningful(self, word: int) -> int:
        """The word with zeros in the bytes that `keep` leaves out."""
        if not (self.keep and self.data):
            return word
        places = [(bits.port, bits.start + bit) for bits in self.word for bit in range(bits.width)]
        kept = word >> places.index((self.keep.port, self.keep.start))
        for position, (port, bit) in enumerate(places):
            if port == self.data.port and not kept >> (bit - self.data.start) // 8 & 1:
                word &= ~(1 << position)
        return word


class Breach(enum.StrEnum):
    """The rules of a handshake. A check's message starts with the block and the stream, and ends with one of these."""

    WITHDRAWN = "valid fell before the word was taken. Hold it until ready is high"
    CHANGED = "the data changed while it waited for ready. Hold the word until it is taken"
    UNKNOWN_VALID = "valid is X or Z. Reset the registers that drive it"
    UNKNOWN_READY = "ready is X or Z while a word is offered. Reset the registers that drive it"
    UNKNOWN_DATA = "the data has X or Z bits while valid is high. Drive every bit of the word"


class Drive(enum.Enum):
    CLOCK = "clk"
    RESET = "rst"
    INVERTED_RESET = "~rst"


@dataclass(frozen=True, slots=True)
class Port:
    name: str
    width: int
    is_input: bool
    tie: Drive | int | None = None
    """What drives an input that belongs to no stream."""


@dataclass(frozen=True, slots=True)
class SizedNumber:
    value: int
    bits: int
    signed: bool


Setting: TypeAlias = int | float | str | SizedNumber
"""The value of a parameter. A plain integer has 32 bits."""


def verilog_literal(value: Setting) -> str:
    if isinstance(value, SizedNumber):
        return f"{value.bits}'{'s' * value.signed}h{value.value % (1 << value.bits):x}"
    if isinstance(value, str):
        codes = value.encode(errors="replace")
        return '"' + "".join(chr(n) if 32 <= n < 127 and n not in b'"\\`' else f"\\{n:03o}" for n in codes) + '"'
    return repr(value)


@dataclass(frozen=True, slots=True)
class SourceFile:
    name: str
    text: str
    """With its includes written out, so that it needs no other file and names no folder."""
    is_system_verilog: bool
    digest: str
    """The same for the same file with the same macros."""
    paths: tuple[tuple[str, Path], ...] = field(metadata={"printed": False})
    """Of itself and its includes, by the names that the text's `line directives give them."""


@dataclass(frozen=True, slots=True)
class VerilogModule:
    name: str
    parameters: tuple[tuple[str, Setting], ...]
    ports: tuple[Port, ...]
    files: tuple[SourceFile, ...]
    """Without those that an earlier block has brought."""
    tables: tuple[tuple[str, str], ...] = ()
    """The name and the text of each file that `$readmemh` or `$readmemb` loads."""


class Elaborated:
    """An Amaranth fragment, with the values of its streams' ports."""

    def __init__(self, component: Any, fragment: Any, values: dict[str, Any]) -> None:
        self.component, self.fragment, self.values = component, fragment, values


@dataclass(frozen=True, slots=True)
class AmaranthComponent:
    name: str
    digest: str
    """Of its netlist, so that an edit makes another design."""
    elaborated: Elaborated = field(metadata={"printed": False})


@dataclass(frozen=True, slots=True)
class Block:
    circuit: VerilogModule | AmaranthComponent
    streams: tuple[Stream, ...]
    quiet_cycles: int
    """The longest that it works with no handshake."""

    def breaches(self, stream: Stream) -> tuple[Breach, ...]:
        """Those that are looked for, in the order of the body's checks. Amaranth has no X."""
        steady = () if stream.is_input else (Breach.WITHDRAWN, Breach.CHANGED)
        if isinstance(self.circuit, AmaranthComponent):
            return steady
        return (Breach.UNKNOWN_READY,) if stream.is_input else (Breach.UNKNOWN_VALID, Breach.UNKNOWN_DATA, *steady)
