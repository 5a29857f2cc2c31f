"""Takes the pragmas out of a function's code, and tells which loop or which call of a function each is about."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from stallscope.design import limits
from stallscope.design.errors import Source, StallscopeError
from stallscope.frontend.c.llvm.frames import Frame, chain_of, frame_of
from stallscope.frontend.c.llvm.loops import Region
from stallscope.frontend.c.llvm.model import Block, Constant, Instruction

from .source.pragmas import KNOWN, UNSTATED, Pragma

PRAGMA_CALL = "__stallscope_hls_pragma"
Warn = Callable[[str, str, Source], None]


class Said(NamedTuple):
    """A pragma, with the numbers that its expressions have here."""

    pragma: Pragma
    numbers: dict[str, int]

    @property
    def is_off(self) -> bool:
        return self.pragma.says("off")

    def number(self, option: str, least: int, most: int = limits.LOOP_HINT) -> int | None:
        if (number := self.numbers[option]) == UNSTATED:
            return None
        return limits.checked_count(
            number, f"'{option}' in #pragma HLS {self.pragma.name}", least, most, self.pragma.where
        )


def said_by(call: Instruction, pragmas: Sequence[Pragma]) -> Said:
    position, _, *numbers = (each.content if isinstance(each, Constant) else None for each in call.operands)
    assert isinstance(position, int)
    pragma, found = pragmas[position], {}
    for option, number in zip(pragma.numbered, numbers, strict=False):
        if not isinstance(number, int):
            message = (
                f"'{option}' in #pragma HLS {pragma.name} is not a constant expression: declare what it uses const"
            )
            raise StallscopeError(message, pragma.where)
        found[option] = number
    return Said(pragma, found)


class Scopes:
    """The pragmas on variables stay in the code, as their calls find the variables. So does `unroll` in a dataflow
    region, where it parts one copy's processes from the next."""

    def __init__(self, whole: Region, pragmas: Sequence[Pragma], warn: Warn) -> None:
        self._pragmas, self._warn = pragmas, warn
        self._said: dict[Region | Frame | None, dict[str, Said]] = defaultdict(dict)
        self.interfaces: dict[str, list[Said]] = defaultdict(list)
        """By the name of the port."""
        self.inner_iis: dict[Region, int] = {}
        """The highest that a function asks for which is called in the loop."""
        self.inner_latencies: dict[Region, int] = {}
        """Likewise."""
        self.in_functions: list[tuple[Said, Frame]] = []
        """Those for `tuning.py`, of which a function may have several."""
        self.in_registers: set[str] = set()
        """The names of the arrays that are partitioned completely."""
        self.around_regions: set[Region] = set()
        """The loops that are dataflow regions, or hold one."""
        self._flowing_loops: set[tuple[Source | None, Frame | None]] = set()
        self._collect([whole])
        self._drop_calls(whole)
        self._give_copies_their_own(whole, whole)

    def of(self, scope: Region | Frame | None, name: str) -> Said | None:
        return self._said.get(scope, {}).get(name)

    def has(self, scope: Region | Frame | None, name: str) -> bool:
        said = self.of(scope, name)
        return said is not None and not said.is_off

    def is_flowing_loop(self, where: Source) -> bool:
        return (where, frame_of(where)) in self._flowing_loops

    def _collect(self, path: list[Region]) -> None:
        for node in path[-1].nodes:
            if isinstance(node, Region):
                self._collect([*path, node])
                continue
            for call in (each for each in node.instructions if each.opcode == "call" and each.detail == PRAGMA_CALL):
                self._note(said_by(call, self._pragmas), frame_of(call.where), path)

    def _note(self, said: Said, frame: Frame | None, path: list[Region]) -> None:
        pragma, loop = said.pragma, path[-1]
        if pragma.name not in KNOWN:
            self._warn(
                "not-modelled", f"#pragma HLS {pragma.name} is not modelled, and has no effect here", pragma.where
            )
        if pragma.name == "interface":
            for port in pragma.options.get("port", "").split(",") if frame and len(frame.callers) == 1 else ():
                self.interfaces[port.strip()].append(said)
            return
        if pragma.name == "array_partition" and pragma.variable and "factor" not in pragma.options and not said.is_off:
            self.in_registers.add(pragma.variable)
        if pragma.name in ("allocation", "bind_op", "protocol") and frame:
            self.in_functions.append((said, frame))
        is_of_loop = len(path) > 1 and frame_of(loop.where) is frame and pragma.name != "inline"
        own = self._said[loop if is_of_loop else frame]
        if pragma.is_directive or not (pragma.name in own and own[pragma.name].pragma.is_directive):
            own[pragma.name] = said
        if pragma.name == "dataflow" and not said.is_off:
            self.around_regions.update(path)
            self._flowing_loops.update([(loop.where, frame)] if is_of_loop else [])
        if pragma.name == "pipeline" and not is_of_loop:
            self.inner_iis[loop] = max(self.inner_iis.get(loop, 1), said.number("ii", 0) or 1)
        if pragma.name == "latency" and not is_of_loop and (least := said.number("min", 0)):
            self.inner_latencies[loop] = max(self.inner_latencies.get(loop, 0), least)
            if len(path) == 1:
                self._warn("not-modelled", "a least latency has an effect here only inside a loop", pragma.where)

    def _drop_calls(self, whole: Region) -> None:
        flowing = {frame for _, frame in self._flowing_loops}

        def stays(call: Instruction) -> bool:
            pragma = said_by(call, self._pragmas).pragma
            if pragma.name != "unroll":
                return pragma.variable is not None
            for frame in reversed(chain_of(call.where)):
                if frame in flowing or self.has(frame, "dataflow"):
                    return True
                if not self.has(frame, "inline"):
                    break
            return False

        for block in whole.blocks():
            calls = (each for each in block.instructions if each.opcode == "call" and each.detail == PRAGMA_CALL)
            dropped = {call for call in calls if not stays(call)}
            block.instructions = [each for each in block.instructions if each not in dropped]

    def _give_copies_their_own(self, whole: Region, region: Region) -> None:
        """LLVM allocates every variable once, at the start. Copies of a loop's body that run side by side must not
        share those that only the body uses, so their allocations move into it."""
        for loop in (each for each in region.nodes if isinstance(each, Region)):
            own = (each for block in loop.nodes if isinstance(block, Block) for each in block.instructions)
            calls = (each for each in own if each.opcode == "call" and each.detail == PRAGMA_CALL)
            if any(said_by(call, self._pragmas).pragma.name == "unroll" for call in calls):
                entered = [label for label in loop.header.successors if label in loop.labels]
                has_test = len(entered) == 1 < len(loop.header.successors) and entered != [loop.header.label]
                body = loop.blocks()[has_test:]
                inside = set(body)
                outside = [block for block in whole.blocks() if block not in inside]
                used = {
                    name for block in outside for each in (*block.phis, *block.instructions) for name in each.operands
                }
                for block in outside:
                    moved = [each for each in block.instructions if each.opcode == "alloca" and each.name not in used]
                    block.instructions = [each for each in block.instructions if each not in moved]
                    body[0].instructions[:0] = moved
            self._give_copies_their_own(whole, loop)
