"""Makes the kernel that stands for a block of the user's own RTL, and checks its stand-in."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from stallscope.design.blocks import AmaranthComponent, Block, Stream, VerilogModule
from stallscope.design.editing import channel_accesses, kernel_with_channels, with_channels
from stallscope.design.errors import Notice, Source, StallscopeError
from stallscope.design.expressions import Expressions
from stallscope.design.launches import restarting
from stallscope.design.lost_sidebands import how_to_keep
from stallscope.design.network import Kernel, Network
from stallscope.design.resources import Buffer, Channel
from stallscope.design.statements import Caution, Check, Effect, Load, Read, Store, Write, walk
from stallscope.frontend.python import CompiledKernel
from stallscope.frontend.python.handles import resolve

from .verilog import Verilog, read_module

_Joined = list[tuple[str, list[Channel], bool]]
"""A port's name, its channels, and whether it is an input."""


def block_kernel(
    name: str, rtl: object, inputs: object, outputs: object, quiet_cycles: int, others: Sequence[Kernel], where: Source
) -> CompiledKernel:
    """`others` are the design's kernels so far."""
    joined = [*_joined(inputs, "inputs", is_input=True), *_joined(outputs, "outputs", is_input=False)]
    if not joined:
        raise StallscopeError(f"block '{name}' has no channel: give it inputs={{port: channel}} or outputs=")
    ends = [(channel, is_input) for _, channels, is_input in joined for channel in channels]
    for channel, _ in (end for at, end in enumerate(ends) if end in ends[:at]):
        raise StallscopeError(f"'{channel.name}' is joined to two ports of block '{name}': give each its own channel")
    circuits = [each.block.circuit for each in others if each.block]
    circuit, streams, notices = (
        _module(rtl, joined, circuits) if isinstance(rtl, Verilog) else _component(rtl, joined, circuits)
    )
    block = Block(circuit, tuple(streams), quiet_cycles)
    body = tuple(_body(name, block, [channel for channel, _ in ends], where))
    kernel = Kernel(name=name, where=where, parameters=(), units=(body,), autorun=True, block=block)
    named = (replace(each, message=f"block '{name}' {each.message}", where=where) for each in notices)
    return CompiledKernel(kernel, set(), tuple(named))


def with_stand_in(block: Kernel, model: Kernel) -> Kernel:
    """Like the block, the model starts at reset and never ends."""
    body, of = model.units[0], f"the model of block '{block.name}'"
    if model.parameters or model.ndrange or len(model.units) > 1:
        raise StallscopeError(f"{of} has parameters, work-items or several units: a block has none, so remove them")
    for access in walk(body):
        if isinstance(access, Load | Store) and isinstance(access.memory, Buffer):
            message = f"{of} uses buffer '{access.memory.name}', which a block cannot reach: use only its channels"
            raise StallscopeError(message, access.where)
    ours, theirs = ({(type(each), each.channel): each for each in channel_accesses(k)} for k in (block, model))
    for (kind, channel), access in (ours | theirs).items():
        verb = "read" if kind is Read else "write"
        if (kind, channel) not in ours:
            message = f"{of} {verb}s '{channel.name}', and the block does not: use only the block's channels"
            raise StallscopeError(message, access.where)
        if (kind, channel) not in theirs:
            raise StallscopeError(f"{of} never {verb}s '{channel.name}', and the block does: {verb} it", model.where)
    units = model.units if model.autorun else ((restarting(Expressions(), body, model.where),),)
    return replace(block, stand_in=replace(model, name=block.name, autorun=True, units=units, stands_in=True))


def with_rings_registered(network: Network) -> Network:
    """Registers the deepest channel of each ring of blocks, whichever way its words go.

    A channel passes valid and ready on within a cycle. No kernel does, but a block may, and a ring of those would be a
    combinational loop.
    """
    ends: defaultdict[Channel, list[Kernel]] = defaultdict(list)
    for kernel in (each for each in network.kernels if each.block):
        for access in channel_accesses(kernel):
            ends[access.channel].append(kernel)
    groups = {kernel: {kernel} for kernels in ends.values() for kernel in kernels}
    closing = {}
    for channel in sorted((each for each in ends if len(ends[each]) == 2), key=lambda each: each.depth):
        one, other = (groups[kernel] for kernel in ends[channel])
        if one is not other:
            one |= other
            groups |= dict.fromkeys(other, one)
        elif channel.depth:
            closing[channel] = replace(channel, compiler=replace(channel.compiler, registers_channels=True))
    if not closing:
        return network
    network = with_channels(network, closing)
    kernels = (
        replace(each, stand_in=kernel_with_channels(each.stand_in, closing)) if each.stand_in else each
        for each in network.kernels
    )
    return replace(network, kernels=tuple(kernels))


def _joined(given: object, what: str, *, is_input: bool) -> _Joined:
    if not isinstance(given, Mapping | None):
        raise StallscopeError(f'{what} is {given!r}: give a dictionary of ports, such as {{"s_axis": words}}')
    joined = []
    for port, handles in (given or {}).items():
        resolved = [resolve(each) for each in (handles if isinstance(handles, list | tuple) else [handles])]
        channels = [each for each in resolved if isinstance(each, Channel)]
        if not isinstance(port, str) or not channels or len(channels) != len(resolved):
            raise StallscopeError(
                f"{what} has {port!r}: {handles!r}; give a port's name, and a channel, a link or a list of them"
            )
        joined.append((port, channels, is_input))
    return joined


_Circuit = VerilogModule | AmaranthComponent
_Read = tuple[_Circuit, list[Stream], list[Notice]]
"""Each warning's message follows the block's name."""


def _module(verilog: Verilog, joined: _Joined, others: Sequence[_Circuit]) -> _Read:
    from stallscope.frontend.rtl.axi_stream import Interface

    module = read_module(verilog, [file for each in others if isinstance(each, VerilogModule) for file in each.files])
    interface = Interface(verilog._module or module.name, module.ports)
    streams = [each for port, channels, way in joined for each in interface.streams(port, channels, is_input=way)]
    ports, left = interface.tied(verilog._ties)
    warnings = [
        Notice(
            "tied-input", f"gets 0 at {', '.join(left)}: give each its value, as in ss.Verilog(tie={{'{first}': 0}})"
        )
        for first in left[:1]
    ]
    return replace(module, ports=ports), streams, warnings


def _component(given: object, joined: _Joined, others: Sequence[_Circuit]) -> _Read:
    from stallscope.frontend.rtl.components import Component  # Amaranth is slow to import.

    if any(isinstance(each, AmaranthComponent) and each.elaborated.component is given for each in others):
        raise StallscopeError(f"this {type(given).__name__} is a block already: make another for each d.rtl")
    component = Component(given, [port for port, _, _ in joined])
    streams = [each for port, channels, way in joined for each in component.streams(port, channels, is_input=way)]
    circuit = component.circuit()
    warning = "has Print or Assert statements, which are left out: use Amaranth's own simulator for those"
    return circuit, streams, [Notice("not-modelled", warning)] * component.has_simulation_statements


def _body(name: str, block: Block, channels: Sequence[Channel], where: Source) -> Iterator[Effect]:
    values = Expressions()
    for stream, channel in zip(block.streams, channels, strict=True):
        word = values.defined(channel.type)
        if stream.is_input:
            yield Read(predicate=values.true, where=where, channel=channel, data=word)
        else:
            yield Write(predicate=values.true, where=where, channel=channel, value=word)
        for breach in block.breaches(stream):
            message = f"block '{name}' broke the handshake of {stream.name} in cycle {{value}}: {breach}"
            yield Check(predicate=values.true, where=where, message=message)
        for bits, _ in () if stream.is_input else stream.spare:
            message = (
                f"block '{name}' uses {bits.port}, but '{channel.name}' has no field for it, so it was lost: "
                f"{how_to_keep(channel, [bits])}"
            )
            yield Caution(predicate=values.true, where=where, message=message, code="lost-sideband")
