"""Ties the loops and FIFOs of a Vitis report to those of the source, by the names that Vitis gives them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from stallscope.design import limits
from stallscope.design.editing import edited_body
from stallscope.design.errors import Notice, Source
from stallscope.design.reported import ReportedLoop, Stage, VendorReport
from stallscope.design.resources import Channel
from stallscope.design.statements import Loop, Read, Statement, Write
from stallscope.frontend.c.llvm.debug import DebugInfo
from stallscope.frontend.c.llvm.frames import chain_of
from stallscope.frontend.c.memory.rewriting import Statements

_MADE_UP = ("Loop_", "Block_", "dataflow_", "operator")
"""How the names of modules start that are not named after a function."""


class ReportedLoops:
    def __init__(self, report: VendorReport | None, labels: Mapping[Source, str], debug: DebugInfo) -> None:
        self._loops, self._labels, self._debug = report.loops if report else (), labels, debug
        self._found: set[str] = set()

    def of(self, where: Source) -> tuple[ReportedLoop, bool] | None:
        """The report's loop that this one is, or has been flattened into, and whether it is the innermost of those.

        Each instance of a template is a module with the arguments in its name. Of modules alike, the slowest counts.
        """
        if not self._loops:
            return None
        name = re.escape(self._labels[where]) if where in self._labels else rf"VITIS_LOOP_{where.line}_\d+"
        pattern, frames = re.compile(rf"(?:^|_){name}(_|$)"), chain_of(where)
        words = {word for frame in frames for word in _words(self._debug.name(frame.function))}

        def fit(loop: ReportedLoop) -> tuple[int, int]:
            module = _words((loop.kernel or "").partition("_Pipeline_")[0])
            return len(module & words) - len(module - words), loop.figures.interval or 0

        candidates = {
            loop: found[1] == ""
            for loop in self._loops
            if (found := pattern.search(loop.name)) and (module := loop.kernel)
            if module.startswith(_MADE_UP) or any(frame.name in module for frame in frames)
        }
        if not candidates:
            return None
        self._found.update(each.name for each in candidates)
        best = max(candidates, key=fit)
        return best, candidates[best]

    def unmatched(self, where: Source) -> Iterator[Notice]:
        if names := sorted({each.name for each in self._loops} - self._found):
            message = (
                f"the source has no loop for the report's {', '.join(names[:3])}{' and more' * (len(names) > 3)}, so "
                "those figures are not used: if lines or labels have changed since, synthesize again"
            )
            yield Notice("report-unmet", message, where)


def as_built(channels: Mapping[Channel, Channel], report: VendorReport | None) -> dict[Channel, Channel]:
    """Takes and gives each stream of the source, with its channel."""
    built, spelled = dict(channels), _by_spelling(channels)
    for name, depth in report.depths.items() if report else ():
        for stream in _named(name, spelled):
            if not (stream.link or stream.is_fixed):
                depth = limits.checked_count(depth, f"the reported depth of '{name}'", 1, limits.DEPTH, stream.where)
                built[stream] = replace(channels[stream], depth=depth)
    return built


def with_stages_named(body: Statements, channels: Mapping[Channel, Channel]) -> Statements:
    """A stream that the report calls by some other name is read with its first read, or written with its last write."""

    def named(loop: Statement) -> Statement:
        if not isinstance(loop, Loop) or not loop.reported or not loop.reported.stages:
            return loop
        stages = []
        for writes, kind in ((False, Read), (True, Write)):
            own = [each.channel for each in loop.body if isinstance(each, Read | Write) and isinstance(each, kind)]
            theirs = sorted((each for each in loop.reported.stages if each.writes == writes), key=lambda each: each[2])
            spelled = _by_spelling(own)
            offsets = {stream: each.offset for each in reversed(theirs) for stream in _named(each.channel, spelled)}
            for stream in dict.fromkeys(own if theirs else ()):
                usual = theirs[-1 if writes else 0].offset
                stages.append(Stage(channels[stream].name, writes, offsets.get(stream, usual)))
        return replace(loop, reported=replace(loop.reported, stages=tuple(stages)))

    return edited_body(body, named)


def _by_spelling(streams: Iterable[Channel]) -> dict[str, list[Channel]]:
    """Vitis writes `s[1]` as `s_1`."""
    spelled: dict[str, list[Channel]] = {}
    for stream in dict.fromkeys(streams):
        spelled.setdefault(stream.name.replace("[", "_").replace("]", ""), []).append(stream)
    return spelled


def _named(name: str, spelled: Mapping[str, list[Channel]]) -> list[Channel]:
    """Vitis may add `_V`, `_i` or a number. The longest name that fits is the one."""
    name = re.sub(r"[._]V(?![A-Za-z])", "", name).replace(".", "_")
    for end in range(len(name), 0, -1):
        if name[:end] in spelled and re.fullmatch(r"(_i|_?\d)*", name[end:]):
            return spelled[name[:end]]
    return []


def _words(name: str) -> set[str]:
    return set(re.findall(r"[A-Za-z0-9]+", name))
