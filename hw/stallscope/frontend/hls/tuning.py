"""The pragmas that change the compiler's figures. Each holds for the whole of any process that it concerns."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from stallscope.design.compiler import Compiler
from stallscope.design.editing import edited_body
from stallscope.design.statements import Loop, Statement, uses_of, walk
from stallscope.design.types import Float
from stallscope.design.values import Op, Value, reachable
from stallscope.frontend.c.llvm.frames import Frame, chain_of
from stallscope.frontend.c.memory.rewriting import Statements

from .scopes import Said, Warn

_FLOAT_OPERATORS = {"add": "add", "sub": "add", "mul": "multiply", "div": "divide", "sqrt": "square_root"}
_OPERATORS = {
    "mul": ("multiply", 0),
    **{
        f"{t}{op}": (f"{type}_{name}", 1)
        for t, type in (("f", "f32"), ("d", "f64"))
        for op, name in _FLOAT_OPERATORS.items()
    },
}
"""For each `op` of `bind_op`: its operator, and what that counts beyond the latency of AMD's core."""
_SPELLED = {Op.ADD: "add", Op.SUBTRACT: "sub", Op.MULTIPLY: "mul", Op.DIVIDE: "div", Op.SQUARE_ROOT: "sqrt"}
_ADAPTER_CYCLES = 6, 4
"""Of a read and of a write response, on top of an `m_axi` port's `latency`, which `vitis.toml` takes as 64."""


def tuned(
    compiler: Compiler,
    body: Statements,
    in_functions: Sequence[tuple[Said, Frame]],
    on_memories: Iterable[Said],
    warn: Warn,
) -> Compiler:
    latencies, settings = dict[str, int](), dict[str, int | bool]()
    frames = _frames_of(body) if in_functions else set()
    for said in (said for said, frame in in_functions if frame in frames):
        op = said.pragma.options.get("op", "").lower()
        if said.pragma.name == "protocol":
            settings |= {"reads_early": False, "reorders_channel_calls": False}
        elif said.pragma.name == "bind_op" and (latency := said.number("latency", 0)) is not None:
            if op in _OPERATORS:
                latencies[_OPERATORS[op][0]] = latency + _OPERATORS[op][1]
            else:
                warn(
                    "not-modelled", f"a latency for op={op} is not modelled, and has no effect here", said.pragma.where
                )
    for said in (each for each in on_memories if each.pragma.name in ("bind_storage", "interface")):
        if latency := said.number("latency", 0):
            if said.pragma.says("m_axi", "mode"):
                read, write = (latency + each for each in _ADAPTER_CYCLES)
                settings |= {"load_latency": read, "store_acknowledgement": write}
            else:
                latencies["array_read"] = max(latency, latencies.get("array_read", 0))
    return _changed(compiler, tuple(sorted(latencies.items())), tuple(sorted(settings.items())))


@cache
def _changed(
    compiler: Compiler, latencies: tuple[tuple[str, int], ...], settings: tuple[tuple[str, int], ...]
) -> Compiler:
    """Processes alike keep one compiler, and so one schedule."""
    if not (latencies or settings):
        return compiler
    own = {name: replace(compiler.operators[name], latency=cycles, hurried_latency=None) for name, cycles in latencies}
    clocked = {name: each for name, each in compiler.clocked.items() if name not in own}
    changes: dict[str, Any] = dict(settings)
    return replace(compiler, operators={**compiler.operators, **own}, clocked=clocked, **changes)


def with_allocations(body: Statements, in_functions: Sequence[tuple[Said, Frame]]) -> Statements:
    """A pipeline that has fewer units of a kind than uses of them takes turns at those."""
    limits = [(said, frame) for said, frame in in_functions if said.pragma.name == "allocation"]

    def limited(loop: Statement) -> Statement:
        if not isinstance(loop, Loop) or any(isinstance(each, Loop) for each in loop.body):
            return loop
        places = [(each, chain_of(each.where)) for each in (*_values_of((loop,)), *loop.body)]
        ii = loop.least_ii
        for said, frame in limits:
            inside = [(value, chain[chain.index(frame) + 1 :]) for value, chain in places if frame in chain]
            uses = Counter(_spelled(value) for value, _ in inside if isinstance(value, Value))
            uses.update(each.name for each in {call for _, calls in inside for call in calls})
            named = said.pragma.options.get("instances", "").partition("<")[0].rpartition("::")[2].strip()
            ii = max(ii, math.ceil(uses[named] / (said.number("limit", 0) or math.inf)))
        return replace(loop, least_ii=ii)

    return edited_body(body, limited) if limits else body


def _spelled(value: Value) -> str | None:
    """As Vitis names the operation."""
    if value.op not in _SPELLED:
        return None
    return ("" if not isinstance(value.type, Float) else "f" if value.type.bits == 32 else "d") + _SPELLED[value.op]


def _values_of(body: Statements) -> list[Value]:
    return reachable(value for each in walk(body) for value in uses_of(each))


def _frames_of(body: Statements) -> set[Frame]:
    places = (*(each.where for each in walk(body)), *(each.where for each in _values_of(body)))
    return {frame for where in places for frame in chain_of(where)}
