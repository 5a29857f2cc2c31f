"""The two loops that Python calls. Both return how many cycles they stepped through; skipped ones do not count."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir

from ..emit.code import Code
from ..emit.numbers import POINTER, WORD, Number
from ..emit.places import Cell, Region

RUN = "run"
"""run(state, heap, until, most_cycles, stop_when_quiet)"""
WATCH = "watch"
"""watch(state, heap, until, most_cycles, table) also stops when some words of the state have given values.

The table holds their count, and then the offset and the value of each.
"""
_MOST_WIRES_ON_STACK = 1 << 16
"""LLVM can keep wires on the stack in registers, but those of a large design might overflow it."""


def emit_entries(code: Code, cycle: Cell, one_cycle: Any) -> None:
    size = code.sizes[Region.WIRES]
    in_heap = code.place(Region.HEAP, size) if size > _MOST_WIRES_ON_STACK else None

    def run_cycle(state: Any, heap: Any, until: Any, _: Any, stop_when_quiet: Any) -> None:
        wires = in_heap.address() if in_heap else code.zeros_on_stack(size)
        code.builder.call(one_cycle, [state, heap, wires, cycle.get().raw, until, stop_when_quiet])

    run = _emit_loop(code, RUN, cycle, run_cycle)
    run.attributes.add("noinline")

    def watch_cycle(state: Any, heap: Any, until: Any, _: Any, table: Any) -> None:
        builder = code.builder
        with builder.goto_entry_block():
            matched = builder.alloca(WORD)
        builder.call(run, [state, heap, until, WORD(1), WORD(1)])

        def word(base: Any, offset: Number) -> Number:
            return Number(code, builder.load(code.offset(base, offset), typ=WORD))

        def entry(column: int) -> Number:
            return word(builder.inttoptr(table, POINTER), Number(code, builder.load(matched)) * 16 + 8 * column)

        # `matched` counts the words that agree. The first that does not sets it beyond `count`, which ends the loop.
        builder.store(WORD(0), matched)
        count = entry(0)
        with code.repeat(lambda: Number(code, builder.load(matched)) < count):
            following = Number(code, builder.load(matched)) + 1
            builder.store(word(state, entry(1)).equals(entry(2)).choose(following, count + 1).raw, matched)
        code.wants_python.raise_if(count.equals(Number(code, builder.load(matched))))

    _emit_loop(code, WATCH, cycle, watch_cycle)


def _emit_loop(code: Code, name: str, cycle: Cell, emit_cycle: Callable[..., None]) -> Any:
    function = ir.Function(code.module, ir.FunctionType(WORD, [POINTER, POINTER, WORD, WORD, WORD]), name)
    state, heap, until, most_cycles, _ = function.args
    for region in (state, heap):
        region.add_attribute("noalias")
    builder = code.builder = ir.IRBuilder(function.append_basic_block())
    stepped = builder.alloca(WORD)
    builder.store(WORD(0), stepped)

    def goes_on() -> Number:
        in_time = (cycle.get() < Number(code, until)) & (
            Number(code, builder.load(stepped)) < Number(code, most_cycles)
        )
        return in_time & ~code.wants_python.get()

    with code.repeat(goes_on):
        builder.store(builder.add(builder.load(stepped), WORD(1)), stepped)
        emit_cycle(*function.args)
    builder.ret(builder.load(stepped))
    return function
