"""Elaborates an Amaranth component, and finds its streams."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

from amaranth import Const, DomainRenamer, Fragment, Instance, Value
from amaranth.back import rtlil  # type: ignore[attr-defined]
from amaranth.hdl import IOBufferInstance
from amaranth.hdl._ir import PortDirection
from amaranth.lib import data, wiring

from stallscope.design.blocks import AmaranthComponent, Bits, Elaborated, Stream
from stallscope.design.errors import StallscopeError
from stallscope.design.resources import Channel
from stallscope.design.spelling import no_such
from stallscope.design.types import Struct


class Component:
    def __init__(self, component: Any, names: Sequence[str]) -> None:
        """`names` are asked of an elaboratable that has no signature, such as a FIFO of Amaranth's library."""
        if isinstance(component, type) or not hasattr(component, "elaborate"):
            hint = f"call it, as in {component.__name__}()" if isinstance(component, type) else None
            raise StallscopeError(
                f"{component!r} is no block: {hint or 'give an Amaranth wiring.Component, or ss.Verilog(files, ...)'}"
            )
        self._component, self._name = component, type(component).__name__
        self._fragment = self._elaborated()
        self._values: dict[str, Any] = {}
        self._flows: dict[str, wiring.Flow] = {}
        for path, member, value in _members(component, names):
            key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)[1:]
            self._values[key], self._flows[key] = value, member.flow
        stems = (key.removesuffix(".valid") for key in self._values if key.endswith(".valid"))
        self._unused = {stem: None for stem in stems if {f"{stem}.ready", f"{stem}.payload"} <= self._values.keys()}
        self._stems = list(self._unused)
        self.has_simulation_statements = False
        """Known once `circuit` has been called."""

    def streams(self, name: str, channels: Sequence[Channel], *, is_input: bool) -> Iterator[Stream]:
        """An array of streams takes a channel for each."""
        stems = [stem for stem in self._stems if re.fullmatch(rf"{re.escape(name)}(\[\d+\])*", stem)]
        if not stems:
            raise StallscopeError(f"in {self._name}, {no_such('stream', name, self._stems)}")
        if len(stems) != len(channels):
            wanted = f"a list of {len(stems)} channels" if len(stems) > 1 else "one channel"
            raise StallscopeError(f"'{name}' of {self._name} needs {wanted}, not {len(channels)}")
        for stem, channel in zip(stems, channels, strict=True):
            if (self._flows[f"{stem}.valid"] is wiring.In) != is_input:
                right = "outputs" if is_input else "inputs"
                raise StallscopeError(f"stream '{stem}' is one of the {right} of {self._name}: move it to {right}=")
            if stem not in self._unused:
                raise StallscopeError(f"stream '{stem}' of {self._name} is given twice: give it once")
            if is_input and isinstance(self._values[f"{stem}.valid"], Const):
                raise StallscopeError(
                    f"stream '{stem}' of {self._name} is always_valid, but a channel can be empty: give it a valid"
                )
            del self._unused[stem]
            handshake = Bits(f"{stem}.valid", 0, 1), Bits(f"{stem}.ready", 0, 1)
            yield Stream(stem, is_input, *handshake, self._word(f"{stem}.payload", channel))

    def circuit(self) -> AmaranthComponent:
        """Once the streams have been asked for."""
        for stem in self._unused:
            role = "inputs" if self._flows[f"{stem}.valid"] is wiring.In else "outputs"
            raise StallscopeError(f"stream '{stem}' of {self._name} has no channel: give it one in {role}=")
        values = {key: Value.cast(value) for key, value in self._values.items()}
        ways = {wiring.In: PortDirection.Input, wiring.Out: PortDirection.Output}
        ports = {
            f"p{number}": (value, ways[self._flows[key]])
            for number, (key, value) in enumerate(values.items())
            if not isinstance(value, Const)
        }
        try:
            # The renamer only copies the fragment, which converting would change.
            text, _ = rtlil.convert_fragment(DomainRenamer({})(self._fragment), ports, emit_src=False)
        except Exception as error:
            raise StallscopeError(f"Amaranth cannot build {self._name}: {error}; correct the component") from error
        self.has_simulation_statements = bool(re.search(r"cell \$(print|check) ", text))
        digest = hashlib.sha256(text.encode()).hexdigest()
        return AmaranthComponent(self._name, digest, Elaborated(self._component, self._fragment, values))

    def _elaborated(self) -> Any:
        fragment = Fragment.get(self._component, None)  # type: ignore[no-untyped-call]
        pending: list[Any] = [fragment]
        while pending:
            each = pending.pop()
            pending += [inner for inner, *_ in each.subfragments]
            if isinstance(each, Instance | IOBufferInstance):
                raise StallscopeError(
                    f"{self._name} holds an Instance or a pin, whose insides are unknown here: "
                    "give that module as a block of its own, with ss.Verilog"
                )
            ports = [*getattr(each, "_read_ports", ()), *getattr(each, "_write_ports", ())]
            domains = {*each.statements, *(port._domain for port in ports)} - {"comb", "sync"} | set(each.domains)
            if domains:
                raise StallscopeError(
                    f"{self._name} has the clock domain '{min(domains)}', and a design has one clock: "
                    "use the outer `sync` alone, for example through DomainRenamer"
                )
        return fragment

    def _word(self, key: str, channel: Channel) -> tuple[Bits, ...]:
        """Fields go by name if both sides have the same ones, and otherwise bits go in order."""
        payload, type = self._values[key], channel.type
        if (width := len(Value.cast(payload))) != type.bits:
            raise StallscopeError(
                f"'{key}' of {self._name} has {width} bits, but '{channel.name}' has {type.bits} ({type}): "
                "change the channel's type or the stream's shape"
            )
        theirs = dict(iter(data.Layout.cast(payload.shape()))) if isinstance(payload, data.View) else {}
        if not (isinstance(type, Struct) and set(theirs) == {name for name, _ in type.fields}):
            return (Bits(key, 0, width),)
        for name, field in type.fields:
            if theirs[name].width != field.bits:
                raise StallscopeError(
                    f"field '{name}' has {theirs[name].width} bits in {self._name}, but {field.bits} in "
                    f"'{channel.name}': make them equal"
                )
        return tuple(Bits(key, theirs[name].offset, field.bits) for name, field in type.fields)


def _members(component: Any, names: Sequence[str]) -> Iterator[tuple[tuple[str | int, ...], Any, Any]]:
    if isinstance(getattr(component, "signature", None), wiring.Signature):
        yield from component.signature.flatten(component)
        return
    for name in dict.fromkeys(names):
        interface: Any = getattr(component, name, None)
        if isinstance(getattr(interface, "signature", None), wiring.Signature):
            yield from (((name, *path), one, value) for path, one, value in interface.signature.flatten(interface))
