# amaranth: UnusedElaboratable=no
"""Instantiates a module of the user's own, which has no clock enable, in a design that can be paused."""

from collections.abc import Sequence
from importlib import resources
from typing import Any

from amaranth import Cat, ClockSignal, Const, Elaboratable, Instance, Module, Shape, Signal, Value

from stallscope.design.blocks import (
    TAP_FOLDER,
    TAPPED_CYCLES,
    Bits,
    Breach,
    Drive,
    Setting,
    SizedNumber,
    Stream,
    VerilogModule,
)


def is_simulated(platform: Any) -> bool:
    """Whether the Verilog is for an RTL engine, and so may use `simulation.sv`."""
    return bool(getattr(platform, "is_simulator", False))


class VerilogBlock(Elaboratable):
    """Joins a module to `ends`, the streams of a `BlockUnit`. It is held in reset until the design has `started`.

    In an engine its clock stops with `enable`, so a pause changes no figure. In hardware no clock is gated, and the
    module runs on: it is offered no new word and none is taken from it, but an offer that stands is not withdrawn.

    Capacity, latency, rate and combinational paths: those of the module.
    """

    def __init__(self, module: VerilogModule, streams: Sequence[Stream], ends: Sequence[Any]) -> None:
        self._module, self._streams = module, list(zip(streams, ends, strict=True))
        self._pins = {port.name: Signal(port.width, name=port.name) for port in module.ports}
        parts = (bits for each in streams for bits in _driven(each))
        self._known = {bits.port: Signal(len(self._pins[bits.port]), name=f"{bits.port}_known") for bits in parts}
        self._unknown = {name: Signal(len(each), name=f"{name}_unknown") for name, each in self._known.items()}
        self.enable, self.started = Signal(), Signal()
        self.unknown = {each: self._unknown_parts(each, end) for each, end in self._streams}
        """For each stream, when it is X where that matters."""

    def known(self, bits: Bits) -> Any:
        """A part of an output, with 0 for X and Z."""
        return _part(self._known, bits)

    def elaborate(self, platform: Any) -> Module:
        m, module = Module(), self._module
        if hasattr(platform, "add_file"):
            for file in module.files:
                suffix = ".sv" if file.is_system_verilog else ".v"
                platform.add_file(file.name.removesuffix(suffix) + suffix, file.text)
            for name, text in module.tables:
                platform.add_file(name, text)
        clock: Value = ClockSignal()
        runs: Value = Const(1)
        if is_simulated(platform):
            clock, runs = Signal(name="gated_clk"), self.enable
            m.submodules.gate = Instance(
                "stallscope_gate", i_clk=ClockSignal(), i_run=runs | ~self.started, o_gated=clock
            )
        for name, known in self._known.items():
            if is_simulated(platform):
                ports = {"i_raw": self._pins[name], "o_known": known, "o_unknown": self._unknown[name]}
                m.submodules[f"{name}_check"] = Instance("stallscope_known", p_WIDTH=len(known), **ports)
            else:
                m.d.comb += known.eq(self._pins[name])
        drives = {Drive.CLOCK: clock, Drive.RESET: ~self.started, Drive.INVERTED_RESET: self.started}
        for port in (port for port in module.ports if port.tie is not None):
            m.d.comb += self._pins[port.name].eq(drives[port.tie] if isinstance(port.tie, Drive) else port.tie)
        for each, end in self._streams:
            if each.is_input:
                self._feed(m, each, end, runs)
            else:
                m.d.comb += [end.payload.eq(Cat(map(self.known, each.word))), end.valid.eq(self.known(each.valid))]
                m.d.comb += _part(self._pins, each.ready).eq(end.ready & self.enable)
        m.submodules.block = Instance(
            module.name,
            *(("p", name, _parameter(value)) for name, value in module.parameters),
            *(("i" if port.is_input else "o", port.name, self._pins[port.name]) for port in module.ports),
        )
        return m

    def _feed(self, m: Module, stream: Stream, end: Any, runs: Value) -> None:
        """A word that the module takes in a pause leaves its channel in the design's next cycle."""
        offered, taken = Signal(name="offered"), Signal(name="taken")
        valid, ready = _part(self._pins, stream.valid), self.known(stream.ready)
        spare = dict(stream.spare) | {copy: _word_part(stream, end, original) for copy, original in stream.copies}
        m.d.comb += [
            Cat(_part(self._pins, bits) for bits in stream.word).eq(end.payload),
            *(_part(self._pins, bits).eq(absent) for bits, absent in spare.items()),
            valid.eq(end.valid & ~taken & (self.enable | offered)),
            end.ready.eq(ready | taken),
        ]
        with m.If(runs):
            m.d.sync += [offered.eq(valid & ~ready), taken.eq(~self.enable & (taken | valid & ready))]

    def _unknown_parts(self, stream: Stream, end: Any) -> dict[Breach, Value]:
        if stream.is_input:
            return {Breach.UNKNOWN_READY: end.valid & _part(self._unknown, stream.ready)}
        parts = [_part(self._unknown, bits) for bits in stream.word]
        if stream.keep and stream.data:
            kept, first = Cat(bit.replicate(8) for bit in self.known(stream.keep)), stream.data.start
            parts = [
                part & kept[bits.start - first :] if bits.port == stream.data.port else part
                for bits, part in zip(stream.word, parts, strict=True)
            ]
        return {
            Breach.UNKNOWN_VALID: _part(self._unknown, stream.valid),
            Breach.UNKNOWN_DATA: end.valid & Cat(parts).any(),
        }


class _Tap(Elaboratable):
    def __init__(self, position: int, **ports: Any) -> None:
        self._settings = {"p_FILE": f"{TAP_FOLDER}/{position}", "p_WIDTH": len(ports["i_word"]), **ports}

    def elaborate(self, platform: Any) -> Any:
        return Instance("stallscope_tap", i_clk=ClockSignal(), **self._settings) if is_simulated(platform) else Module()


def add_tap(m: Module, position: int, transfers: Value, cycle: Value, word: Value) -> None:
    """In an engine, records the words of a site. Elsewhere it is nothing."""
    m.submodules += _Tap(position, i_transfers=transfers & (cycle < TAPPED_CYCLES), i_cycle=cycle[:32], i_word=word)


def simulation_modules() -> str:
    return (resources.files(__package__) / "simulation.sv").read_text(encoding="utf-8")


def _parameter(value: Setting) -> Any:
    return Const(value.value, Shape(value.bits, value.signed)) if isinstance(value, SizedNumber) else value


def _driven(stream: Stream) -> list[Bits]:
    """By the module."""
    return [stream.ready] if stream.is_input else [stream.valid, *stream.word, *(bits for bits, _ in stream.spare)]


def _word_part(stream: Stream, end: Any, bits: Bits) -> Any:
    """What an input's sideband gets."""
    if bits not in stream.word:
        return dict(stream.spare)[bits]
    start = sum(each.width for each in stream.word[: stream.word.index(bits)])
    return end.payload[start : start + bits.width]


def _part(signals: dict[str, Signal], bits: Bits) -> Any:
    return signals[bits.port][bits.start : bits.start + bits.width]
