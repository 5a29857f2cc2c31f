"""The top level's address space: the one description that the hardware and its drivers both read."""

import enum
from dataclasses import dataclass

from stallscope.design.errors import StallscopeError
from stallscope.design.types import GROUP_ID
from stallscope.schedule.layout import group_bits
from stallscope.schedule.plan import KernelPlan, Schedule

WORD_BYTES = 4
WORD_BITS = 8 * WORD_BYTES
ADDRESS_BITS = 32
COUNTER_BITS = 48
"""Of the cycle count and the profile counters. It lasts three days at 1 GHz."""

AXI_BYTES = 64
"""Of a word on the bus to an external bank."""
AXI_ADDRESS_BITS = 64
PAGE_BITS = 12
"""No burst may cross a multiple of 4 KiB, so an external bank starts at one."""

IDENTITY = int.from_bytes(b"STS1", "big")

STARTUP_CLOCKS = 16
"""The design's wait after a reset. A write that clears `Control.RUN` in the first 12 holds it before its cycle 0."""

MOST_RAM_BYTES = 256 << 20
"""Far beyond any FPGA, and still quick to allocate in a simulator."""

MOST_SIGNAL_BITS = (1 << 16) - 1
"""Amaranth can pass no wider signal from one module to another, and builds no top level with more bits of input."""

MOST_ELEMENT_BITS = 1 << 15
"""Of a buffer. An element is padded to a power of two, and a request to a bank holds it with an address and a mask."""

_SITE_BITS = {"transfers": 64, "stalled": 64, "occupied": 64, "first_cycle": 64, "last_cycle": 64, "waiting": 1}
_CHANNEL_BITS = {"fill": 32, "max_fill": 32, "fill_sum": 96}
_UNIT_BITS = {"launches": 64, "busy": 64, "running": 1}


class Control(enum.IntFlag):
    """Each write to the control register with RUN set lets the design run for at least one cycle."""

    RUN = 1
    STOP_AFTER_LAST_CYCLE = 2
    STOP_ON_END = 4
    STOP_ON_QUIET = 8
    STOP_ON_FAULT = 16


class Status(enum.IntFlag):
    RUNNING = 1
    """RUN is set and no condition has stopped the design."""
    BUSY = 2
    """A launch has not ended."""
    QUIET = 4
    """In the last cycle run nothing moved and no timer ran, and no launch is about to start."""
    FAULT = 8


class Access(enum.Enum):
    READ = "read"
    """Reading the first word captures the others, so a wide value that is read in order never tears."""
    READ_WRITE = "read-write"
    COMMAND = "command"
    """Writing 1 starts something, and reading tells whether it is still going on."""


@dataclass(frozen=True, slots=True)
class Register:
    """A little-endian value at a byte address, in as many words as it needs."""

    name: str
    address: int
    bits: int
    access: Access
    reset: int = 0

    @property
    def words(self) -> int:
        return -(-self.bits // WORD_BITS)

    @property
    def end(self) -> int:
        return self.address + self.words * WORD_BYTES


@dataclass(frozen=True, slots=True)
class KernelRegisters:
    """None of them can be written until the kernel's previous launch has ended."""

    start: Register
    groups: Register
    arguments: tuple[Register, ...]


@dataclass(frozen=True, slots=True)
class Window:
    """Where a bank's RAM appears. `address` is a multiple of `size` rounded up to a power of two."""

    address: int
    size: int


class RegisterMap:
    """Kernels, banks and counters are found by their positions in the schedule. Autorun kernels have no registers."""

    def __init__(self, schedule: Schedule, *, counters: bool = True) -> None:
        _check_buffers_fit(schedule)
        self.has_counters = counters
        self.registers: list[Register] = []
        self.identity = self._add("identity", WORD_BITS, reset=IDENTITY)
        self.control = self._add("control", len(Control), Access.READ_WRITE, reset=int(Control.RUN))
        self.last_cycle = self._add("last_cycle", COUNTER_BITS, Access.READ_WRITE)

        # From here to the last start register is all that a driver reads after a stop, so it is kept together.
        self.status = self._add("status", len(Status))
        self.fault_check = self._add("fault_check", WORD_BITS)
        self.fault_value = self._add("fault_value", 64)
        self.cycle = self._add("cycle", COUNTER_BITS)
        launched = {k: plan for k, plan in enumerate(schedule.kernels) if not plan.kernel.autorun}
        starts = {k: self._add(f"kernel.{plan.kernel.name}.start", 1, Access.COMMAND) for k, plan in launched.items()}
        self.kernels = {k: self._add_kernel(plan, starts[k]) for k, plan in launched.items()}

        self.sites: list[dict[str, Register]] = []
        self.channels: list[dict[str, Register]] = []
        self.units: list[dict[str, Register]] = []
        if counters:
            self.sites = [self._add_all(f"site.{site.id}", _SITE_BITS) for site in schedule.sites]
            self.channels = [self._add_all(f"channel.{c.channel.name}", _CHANNEL_BITS) for c in schedule.channels]
            self.units = [self._add_all(f"unit.{u.kernel.name}.{u.number}", _UNIT_BITS) for u in schedule.units]
        self.cautions = self._add("warnings", len(schedule.cautions)) if counters and schedule.cautions else None
        lossy = {n: plan.channel.name for n, plan in enumerate(schedule.channels) if plan.is_lossy}
        self.dropped = {n: self._add(f"channel.{name}.dropped", 64) for n, name in lossy.items()}
        """By channel. A design without counters has these too, so that no loss goes unseen."""

        self.pages = {
            bank: self._add(f"memory.{plan.master}.page", AXI_ADDRESS_BITS - PAGE_BITS, Access.READ_WRITE)
            for bank, plan in enumerate(schedule.memory.banks)
            if plan.master
        }
        """Where each external bank starts on its bus."""

        self._add_board_registers(schedule)

        self.end = self.registers[-1].end
        """The first address beyond all registers and windows."""
        sizes = {bank: size for bank, size in enumerate(schedule.memory.bank_bytes) if size and bank not in self.pages}
        self.banks = {bank: self._add_window(size) for bank, size in sizes.items()}

    def _add_board_registers(self, schedule: Schedule) -> None:
        """A `BoardMap` overrides this. Its registers must come before the windows."""

    def _add_window(self, size: int) -> Window:
        window = Window(_align(self.end, power_of_two(size)), size)
        self.end = window.address + size
        return window

    def _add(self, name: str, bits: int, access: Access = Access.READ, *, reset: int = 0) -> Register:
        free = self.registers[-1].end if self.registers else 0
        # Natural alignment lets a 64-bit host read a counter with one load.
        address = _align(free, WORD_BYTES if bits <= WORD_BITS else 2 * WORD_BYTES)
        self.registers.append(Register(name, address, bits, access, reset))
        return self.registers[-1]

    def _add_all(self, prefix: str, widths: dict[str, int]) -> dict[str, Register]:
        return {field: self._add(f"{prefix}.{field}", bits) for field, bits in widths.items()}

    def _add_kernel(self, plan: KernelPlan, start: Register) -> KernelRegisters:
        prefix = f"kernel.{plan.kernel.name}"
        access = self._groups_access(plan)
        groups = self._add(f"{prefix}.groups", GROUP_ID.bits, access, reset=group_bits((1, 1, 1)))
        arguments = [self._add(f"{prefix}.argument.{a.name}", a.type.bits, Access.READ_WRITE) for a in plan.arguments]
        return KernelRegisters(start, groups, tuple(arguments))

    def _groups_access(self, plan: KernelPlan) -> Access:
        return Access.READ_WRITE


def power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


def _align(address: int, alignment: int) -> int:
    return -(-address // alignment) * alignment


def _check_buffers_fit(schedule: Schedule) -> None:
    for buffer in schedule.memory.placements:
        if buffer.type.bits > MOST_ELEMENT_BITS:
            raise StallscopeError(
                f"buffer '{buffer.name}' has elements of {buffer.type.bits:,} bits, but in gateware they can have at "
                f"most {MOST_ELEMENT_BITS:,}; make them narrower, or run the model",
                buffer.where,
            )
    banks = schedule.memory.banks
    total = sum(bank.size for bank in banks if not bank.master)
    if total > MOST_RAM_BYTES:
        on_chip = (placed for placed in schedule.memory.placements.values() if not banks[placed.bank].master)
        largest = max(on_chip, key=lambda placed: placed.buffer.count * placed.stride)
        raise StallscopeError(
            f"buffer '{largest.buffer.name}' takes {largest.buffer.count * largest.stride:,} of the design's "
            f"{total:,} bytes, but in gateware buffers are on-chip RAM, of at most {MOST_RAM_BYTES:,} bytes in all; "
            "make it smaller, run the model, or export it with --memory axi",
            largest.buffer.where,
        )
