"""A small description of a design, which can be rendered as a design file or interpreted.

The operands of an operation have one type, which is also that of its result. A value is a Python integer, a
`numpy.float32`, or a tuple for a vector or a struct.
"""

from dataclasses import dataclass

node = dataclass(frozen=True)


@node
class Integer:
    bits: int
    signed: bool


@node
class Single:
    bits = 32


@node
class Lanes:
    element: object
    count: int

    @property
    def members(self):
        return (self.element,) * self.count

    @property
    def bits(self):
        return self.element.bits * self.count


@node
class Record:
    """Its fields are called f0, f1 and so on."""

    members: tuple

    @property
    def bits(self):
        return sum(member.bits for member in self.members)


BIT, INT, FLOAT = Integer(1, False), Integer(32, True), Single()


@node
class Const:
    type: object
    value: object


@node
class Var:
    type: object
    name: str


@node
class Binary:
    """One of + - * // % & | ^ << >>, or `and` or `or` on BITs. A shift's count is a constant below 8."""

    type: object
    op: str
    left: object
    right: object


@node
class Compare:
    op: str
    left: object
    right: object
    type = BIT


@node
class Choose:
    type: object
    condition: object
    if_true: object
    if_false: object


@node
class Convert:
    type: object
    operand: object


@node
class Build:
    type: object
    parts: tuple


@node
class Member:
    """A lane or a field. `position` is an expression, and for a field a constant."""

    type: object
    whole: object
    position: object


@node
class Element:
    type: object
    memory: str
    index: object


@node
class UnitNumber:
    type = INT


@node
class GlobalId:
    axis: int = 0
    type = INT


@node
class Assign:
    """`target` is a Var, an Element, or a Member of one."""

    target: object
    value: object


@node
class Read:
    """`index` picks from a channel array. With `ok`, a Var, the access is non-blocking."""

    channel: str
    index: object
    target: Var
    ok: Var | None = None


@node
class Write:
    channel: str
    index: object
    value: object
    ok: Var | None = None


@node
class Fence:
    pass


@node
class If:
    condition: object
    then: tuple
    otherwise: tuple = ()


@node
class For:
    variable: Var
    start: object
    stop: object
    step: int
    body: tuple
    ii: int = 1
    latency: int = 0
    unrolled: bool = False


@node
class While:
    condition: object
    body: tuple


@node
class Jump:
    """break, continue or return."""

    keyword: str


@node
class Channel:
    """With a `count`, an array."""

    name: str
    type: object
    depth: int
    count: int | None = None


@node
class Link:
    name: str
    type: object
    gbit_per_s: float | None = None
    latency_ns: int = 0
    pad_to_bits: int | None = None
    port: str | None = None
    """If an end is open, which: in or out."""
    data: tuple = ()


@node
class Memory:
    """A global buffer, a ROM or an on-chip array. With no data it starts as zeros."""

    name: str
    type: object
    count: int
    data: tuple | None = None
    bank: int | None = None


@node
class Kernel:
    name: str
    body: tuple
    arrays: tuple = ()
    autorun: bool = False
    units: int = 1
    groups: tuple | None = None
    """With `local_size`, the launch of an NDRange kernel: three numbers each."""
    local_size: tuple | None = None


@dataclass(frozen=True, repr=False)
class Program:
    kernels: tuple
    channels: tuple = ()
    links: tuple = ()
    buffers: tuple = ()
    roms: tuple = ()
    clock_mhz: int = 100
    origin: str = "Program(...)"
    """The call that makes it again, which is what a failing test prints."""

    def __repr__(self):
        return self.origin
