"""Which bits of a port's word travel on which signal of an AXI4-Stream."""

from collections.abc import Mapping
from dataclasses import dataclass

from .errors import Source, StallscopeError
from .padding import is_padding
from .resources import Sideband
from .spelling import no_such
from .types import Int, Struct, Type, byte_size, member_offset

SIDEBANDS = ("tlast", "tkeep", "tstrb", "tuser", "tid", "tdest")
_BIT_FOR_EACH_BYTE = ("tkeep", "tstrb")


@dataclass(frozen=True, slots=True)
class StreamSignal:
    name: str
    type: Type
    spans: tuple[range, ...]
    """The bits of the word that it carries, from its own lowest on."""

    @property
    def bits(self) -> int:
        return 8 * self.size if self.name == "tdata" else self.type.bits

    @property
    def size(self) -> int:
        return byte_size(self.type)


def stream_signals(type: Type, sideband: Sideband) -> tuple[StreamSignal, ...]:
    """With sidebands, `tdata` has the other fields without gaps, and is absent if there are none."""
    if not sideband:
        return (StreamSignal("tdata", type, (range(type.bits),)),)
    if not isinstance(type, Struct):  # C++ has made the only member of an `hls::axis` the word itself.
        return (StreamSignal(sideband[0][0], _declared(type), (range(_declared(type).bits),)),)
    types, spans = {}, {}
    for position, (field, stored) in enumerate(type.fields):
        if not is_padding(field):
            types[field], first = _declared(stored), member_offset(type, position)
            spans[field] = range(first, first + types[field].bits)
    beside = tuple(StreamSignal(signal, types.pop(field), (spans.pop(field),)) for signal, field in sideband)
    return (StreamSignal("tdata", Struct(tuple(types.items())), tuple(spans.values())), *beside) if types else beside


def _declared(type: Type) -> Type:
    """C keeps a `bool` or an `ap_uint<4>` in a whole byte."""
    return type.holds if isinstance(type, Int) and isinstance(type.holds, Int) else type


def checked_sideband(type: Type, given: object, what: str, where: Source | None) -> Sideband:
    """`given` has a field's name for each signal, and `what` names it in messages."""

    def error(problem: str) -> StallscopeError:
        return StallscopeError(f"{what}: {problem}", where)

    if not isinstance(given, Mapping) or not all(isinstance(each, str) for pair in given.items() for each in pair):
        raise error("give the name of a field for each signal, such as {'tlast': 'last'}")
    if not given:
        return ()
    if not isinstance(type, Struct):
        raise error(f"its words are of type {type}, which has no fields; make them a struct")
    fields = [field for field, _ in type.fields if not is_padding(field)]
    users: dict[str, str] = {}
    for signal, field in given.items():
        if signal not in SIDEBANDS:
            raise error(no_such("sideband", signal, SIDEBANDS))
        if field not in fields:
            raise error(no_such("field", field, fields))
        if users.setdefault(field, signal) != signal:
            raise error(f"field '{field}' is both {users[field]} and {signal}; give each a field of its own")
    sideband = tuple((signal, given[signal]) for signal in SIDEBANDS if signal in given)
    signals = {each.name: each for each in stream_signals(type, sideband)}
    data_bytes = signals["tdata"].size if "tdata" in signals else 0
    for signal, field in sideband:
        bits = signals[signal].bits
        if signal == "tlast" and bits != 1:
            raise error(f"tlast has one bit, but field '{field}' has {bits}; make it a bool or a 1-bit integer")
        if signal in _BIT_FOR_EACH_BYTE and bits != data_bytes:
            raise error(
                f"{signal} has a bit for each of the {data_bytes} bytes of tdata, but field '{field}' has {bits}; "
                "change its width, or that of the other fields. In OpenCL C, ihc_apint.h has types such as uint4_t"
            )
    return sideband
