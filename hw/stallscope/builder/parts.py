"""The channels, buffers and kernels of a design, kept with unique names and within the limits on their totals."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from stallscope.design import limits, totals
from stallscope.design.errors import Notice, Source, StallscopeError
from stallscope.design.network import Kernel, Network, Start
from stallscope.design.resources import Banks, Buffer, Channel, Pointer, Words
from stallscope.design.types import Type, byte_size
from stallscope.design.validation import validated
from stallscope.frontend.python import CompiledKernel

from .blocks import with_rings_registered
from .boards import BoardLinks
from .io_channels import IoChannels

if TYPE_CHECKING:
    from stallscope.frontend.hls.elaboration import HlsDesign
    from stallscope.frontend.opencl import OpenclFile


class Parts:
    """A part that is refused leaves these as they were."""

    def __init__(self, clock_mhz: float, banks: Banks, links: BoardLinks | None = None) -> None:
        self.clock_mhz = clock_mhz
        self.io = IoChannels(links)
        self.banks = banks
        self._channels: list[Channel] = []
        self._buffers: list[Buffer] = []
        self._kernels: list[Kernel] = []
        self._notices: list[Notice] = []
        self._listed: set[Channel] = set()
        self._totals = totals.Totals()
        # Channels, links and buffers share their names, as a site's target or a saved file can be any of them.
        self._resource_names: dict[str, Source] = {}
        self._kernel_names: dict[str, Source] = {}

    def has_resource(self, name: str) -> bool:
        return name in self._resource_names

    def check_resource_name(self, name: str, what: str, where: Source) -> None:
        _check_new(name, what, self._resource_names, where, "choose another")

    def check_kernel_name(self, name: str, where: Source, remedy: str = "") -> None:
        _check_new(name, "a kernel", self._kernel_names, where, remedy or "give it another with @d.kernel(name=...)")

    @property
    def blocks(self) -> list[Kernel]:
        return [kernel for kernel in self._kernels if kernel.block]

    def add_channels(self, name: str, channels: Sequence[Channel], where: Source) -> None:
        """A channel, or the members of an array. `name` must have passed `check_resource_name`."""
        if channels:
            self._totals = self._totals.plus(totals.of_channels(channels[0], len(channels), self.clock_mhz), where)
        self._resource_names[name] = where
        self._channels += channels

    def check_buffer(self, name: str, element: Type, count: int, where: Source) -> int:
        """Gives the count. It is apart from `add_buffer` so that it can come before any data is converted."""
        self.check_resource_name(name, "a buffer", where)
        most = limits.BUFFER_BYTES // byte_size(element)
        count = limits.checked_count(count, f"the count of buffer '{name}'", 1, most, where)
        self._totals.plus(totals.of_buffer(element, count), where)
        return count

    def add_buffer(
        self, name: str, element: Type, count: int, words: Words | None, bank: int | str | None, where: Source
    ) -> Buffer:
        count, of = self.check_buffer(name, element, count, where), f"of buffer '{name}'"
        if words is not None and len(words) != count:
            raise StallscopeError(f"the data {of} has {len(words)} elements: give it {count}, or change count", where)
        if isinstance(bank, str):
            bank = self._memory_named(limits.checked_name(bank, f"the bank {of}", where), where)
        elif bank is not None:
            bank = limits.checked_count(bank, f"the bank {of}", 0, self.banks.count - 1, where)
        self._totals = self._totals.plus(totals.of_buffer(element, count), where)
        self._resource_names[name] = where
        self._buffers.append(Buffer(name, element, count, bank, where, words))
        return self._buffers[-1]

    def _memory_named(self, name: str, where: Source) -> str | None:
        """None for the board's own banks."""
        if len({name, *(each.bank for each in self._buffers if isinstance(each.bank, str))}) > limits.MEMORIES:
            raise StallscopeError(f"buffers name more than {limits.MEMORIES} memories: let some share one", where)
        return None if name == self.banks.name else name

    def _misplaced(self) -> Iterator[Notice]:
        """Pointers that expect a memory in which no buffer lies."""
        in_use = {None, self.banks.name, *(buffer.bank for buffer in self._buffers)}
        for kernel in self._kernels if self._buffers else ():
            for each in kernel.parameters:
                if isinstance(each, Pointer) and each.location not in in_use:
                    message = (
                        f"'{each.name}' of kernel '{kernel.name}' expects a buffer in memory '{each.location}', "
                        f"where there is none: give its buffer bank={each.location!r}"
                    )
                    yield Notice("not-modelled", message, kernel.where)

    def add_kernel(self, compiled: CompiledKernel, where: Source, instead_of: Kernel | None = None) -> None:
        """Its name must have passed `check_kernel_name`, or be that of the kernel which it replaces."""
        self._totals = self._totals.plus(totals.of_kernel(compiled.kernel), where)
        if instead_of and instead_of in self._kernels:
            self._kernels.remove(instead_of)
            del self._kernel_names[instead_of.name]
        self._kernel_names[compiled.kernel.name] = where
        self._kernels.append(compiled.kernel)
        self._listed |= compiled.listed_channels
        self._notices += [notice for notice in compiled.notices if notice not in self._notices]

    def add_file(self, file: "OpenclFile") -> None:
        file = self.io.sharing(file)
        channel_names = {channel.array or channel.name: channel.where for channel in file.channels}
        kernel_names = {kernel.name: kernel.where for kernel in file.kernels}
        remedy = "rename one of the two, for example with defines="
        for name, where in channel_names.items():
            _check_new(name, "a channel", self._resource_names, where, remedy)
        for name, where in kernel_names.items():
            _check_new(name, "a kernel", self._kernel_names, where, remedy)
        total = self._plus_channels(self._totals, file.channels)
        for kernel in file.kernels:
            total = total.plus(totals.of_kernel(kernel), kernel.where)
        self._totals = total
        self._resource_names |= channel_names
        self._kernel_names |= kernel_names
        self._channels += file.channels
        self._kernels += file.kernels
        self._notices += file.notices
        self.io.declare(file)

    def add_project(self, design: "HlsDesign") -> None:
        """Its names differ already."""
        self._totals = self._plus_channels(self._totals, design.channels)
        for kernel in design.kernels:
            self._totals = self._totals.plus(totals.of_kernel(kernel), kernel.where)
        for buffer in design.buffers:
            self._totals = self._totals.plus(totals.of_buffer(buffer.type, buffer.count), buffer.where)
        self._channels += design.channels
        self._buffers += design.buffers
        self._kernels += design.kernels
        self._notices += design.notices

    def warn(self, notice: Notice) -> None:
        self._notices.append(notice)

    def network(self, starts: tuple[Start, ...] | None) -> Network:
        """Raises `StallscopeError` if the parts are miswired."""
        network = Network(
            clock_mhz=self.clock_mhz,
            banks=self.banks,
            channels=tuple(self._channels),
            buffers=tuple(self._buffers),
            kernels=tuple(self._kernels),
            notices=(*self._notices, *(self._misplaced() if starts is None else ())),
            starts=starts,
        )
        network = self.io.wired(network)
        # Again, as `d.connect` has given some channels a latency since they were counted.
        self._plus_channels(totals.Totals(), network.channels)
        network = with_rings_registered(validated(network, self._listed))
        if any(each.compiler.merges_channel_calls or each.compiler.reorders_channel_calls for each in network.kernels):
            from .channel_calls import with_calls_compiled  # It takes long to import, and Python kernels do without.

            network = with_calls_compiled(network)
        return network

    def _plus_channels(self, total: totals.Totals, channels: Iterable[Channel]) -> totals.Totals:
        for channel in channels:
            total = total.plus(totals.of_channels(channel, 1, self.clock_mhz), channel.where)
        return total


def _check_new(name: str, what: str, taken: dict[str, Source], where: Source, remedy: str) -> None:
    if limits.checked_name(name, what, where) in taken:
        raise StallscopeError(f"duplicate name: '{name}' is already used at {taken[name]}; {remedy}", where)
