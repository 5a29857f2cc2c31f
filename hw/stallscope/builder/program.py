"""Checks a design as a whole, and hands it over as the `Program` that the rest of Stallscope runs."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from stallscope.design.compiler import NATIVE
from stallscope.design.errors import StallscopeError
from stallscope.design.network import Network
from stallscope.design.resources import Words
from stallscope.frontend.python.caller import blaming

from .compilers import compiling_with
from .design import Design
from .runtime import Runtime


@dataclass(frozen=True)
class Program:
    """A design's hardware, and the host that drives it."""

    network: Network
    runtime: Runtime
    hosts: tuple[Callable[[Any], object], ...]
    has_report: bool = False
    has_preset_runtime: bool = False
    has_host_program: bool = False
    """Its hosts stand for a process, which allocates its own buffers."""
    known_results: Mapping[str, Words] | None = None
    """Its host repeats the calls of a test bench, which has been given these contents of ports and buffers."""

    @property
    def has_users_host(self) -> bool:
        """A host of the user's own, and not the replay of a test bench."""
        return bool(self.hosts) and self.known_results is None


def finalize(design: Design) -> Program:
    """Checks the design as it stands. It can still be added to, and finalized again."""
    if not isinstance(design, Design):
        raise StallscopeError(f"{design!r} is not an ss.Design: make one, and end design() with `return d`")
    if design._unapplied:
        raise StallscopeError("d.kernel(...) is not applied to a function: put `@` before it", design._unapplied[0])
    with blaming(design._where):
        if design._files or not design._has_host_program:
            design._check_report_is_used()
        network = design._parts.network(design._starts)
        if not network.kernels and not design._hosts:
            raise StallscopeError("the design has no kernel: add a function marked @d.kernel")
    is_preset = design._preset is not None and design._runtime is design._preset.runtime
    return Program(
        network,
        design._runtime,
        tuple(design._hosts),
        design._options.report is not None,
        is_preset,
        design._has_host_program,
        design._known_results,
    )


def gateware_network(design: Design) -> Network:
    """As `CompilerOptions.builds_gateware` would have made it. The OpenCL files are read again if that differs."""
    network = finalize(design).network
    if design._options.compiler or design._options.builds_gateware or not design._file_steps:
        return network
    with compiling_with(replace(design._options, builds_gateware=True)):
        files = Design(network.clock_mhz, design._board)
    for step in design._file_steps:
        step(files)
    native = finalize(files).network
    for notice in native.notices:
        if notice.code == "native-timing":
            warnings.warn(f"{notice.where}: {notice.message}", stacklevel=4)
    # A file's kernels share no channel with those of Python, so they can be exchanged alone.
    kernels, channels = {each.name: each for each in native.kernels}, {each.name: each for each in native.channels}
    kept = [each for each in network.channels if each.compiler.name == NATIVE.name or each.name in channels]
    return replace(
        network,
        kernels=tuple(kernels.get(each.name, each) for each in network.kernels),
        channels=tuple(({each.name: each for each in kept} | channels).values()),
    )
