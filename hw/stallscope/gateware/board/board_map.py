"""A board's address space: the top level's, and the registers and rings that serve the design's ports."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from stallscope.gateware.board.fingerprint import data_fingerprint, design_fingerprint
from stallscope.gateware.ports import StreamPort, stream_ports
from stallscope.gateware.register_map import (
    COUNTER_BITS,
    WORD_BITS,
    WORD_BYTES,
    Access,
    KernelRegisters,
    Register,
    RegisterMap,
    Window,
    power_of_two,
)
from stallscope.schedule.layout import group_bits
from stallscope.schedule.plan import KernelPlan, Schedule

RING_BITS = 8
RING_WORDS = 1 << RING_BITS
"""How many of an output port's latest words the board keeps."""


@dataclass(frozen=True, slots=True)
class Recording:
    """Word n of an output port lies at `window.address + n % RING_WORDS * stride`."""

    port: StreamPort
    count: Register
    taken: Register
    """The low bits of the number of words that the host has fetched."""
    window: Window
    stride: int


@dataclass(frozen=True, slots=True)
class FirstLaunch:
    """A launch that a board makes by itself after power-up, in cycle 0."""

    kernel: int
    arguments: Sequence[int] = ()
    groups: tuple[int, int, int] = (1, 1, 1)


class BoardMap(RegisterMap):
    """Here `identity` is the design's fingerprint, and `control` is clear at reset.

    `counter_bits` and `launches` change only reset values, so a host finds the same addresses without knowing them.
    """

    def __init__(
        self, schedule: Schedule, *, counter_bits: int = COUNTER_BITS, launches: Sequence[FirstLaunch] = ()
    ) -> None:
        self._most_cycles = (1 << counter_bits) - 1
        super().__init__(schedule)
        self.recordings: dict[int, Recording] = {}
        """By channel."""
        for port, count, taken in self._outputs:
            stride = power_of_two(max(port.size, WORD_BYTES))
            window = self._add_window(RING_WORDS * stride)
            self.recordings[port.channel] = Recording(port, count, taken, window, stride)
        for launch in launches:
            kernel = self.kernels[launch.kernel]
            groups = self._with_reset(kernel.groups, group_bits(launch.groups))
            arguments = tuple(map(self._with_reset, kernel.arguments, launch.arguments))
            self.kernels[launch.kernel] = KernelRegisters(kernel.start, groups, arguments)
        self.control = self._with_reset(self.control, 0)
        self.last_cycle = self._with_reset(self.last_cycle, self._most_cycles - 1)
        self.identity = self._with_reset(self.identity, design_fingerprint(schedule, self.registers))

    def _add_board_registers(self, schedule: Schedule) -> None:
        self.data = self._add("board.data", WORD_BITS, reset=data_fingerprint(schedule))
        """The fingerprint of the data and arguments that the bitstream was built with."""
        self.most_cycles = self._add("board.most_cycles", COUNTER_BITS, reset=self._most_cycles)
        """The longest run in which no counter overflows."""
        self.unattended = self._add("board.unattended", 1)
        """The counters are those of the run that began at power-up."""
        self.used = self._add("board.used", 1)
        """The design has run or been written to since power-up, so its RAMs may have changed."""
        self.keep = self._add("board.keep", 1, Access.READ_WRITE)
        """While set, the design pauses whenever an output port's ring is half full of words not yet fetched."""
        self.sent: dict[int, Register] = {}
        """By channel: the words that an input port has taken."""
        self._outputs: list[tuple[StreamPort, Register, Register]] = []
        for port in stream_ports(schedule):
            count = self._add(f"board.{port.name}.count", COUNTER_BITS)
            if port.is_input:
                self.sent[port.channel] = count
            else:
                self._outputs.append((port, count, self._add(f"board.{port.name}.taken", RING_BITS, Access.READ_WRITE)))

    def _groups_access(self, plan: KernelPlan) -> Access:
        """A task is always one work-group, and as a constant that costs no logic."""
        return Access.READ_WRITE if plan.kernel.ndrange else Access.READ

    def _with_reset(self, register: Register, reset: int) -> Register:
        changed = replace(register, reset=reset % (1 << register.bits))
        self.registers[self.registers.index(register)] = changed
        return changed
