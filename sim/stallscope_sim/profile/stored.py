"""Reads back the JSON of a run, as any release since the first has written it."""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from stallscope.design.errors import StallscopeError
from stallscope_sim.engine.result import Thing
from stallscope_sim.engine.wording import indexed

_REMEDY = "give a file that `stallscope run --json` wrote"
_OTHER_OUTPUTS = {
    "points": "the result of a sweep",
    "goal": "the result of `size`",
    "changes": "a comparison",
    "traceEvents": "a timeline of --trace",
}
_MOST_FIGURE = sys.float_info.max / 1000


class Part(NamedTuple):
    """An access, a channel, a compute unit, a loop, a row of the timeline or a test bench's calls."""

    kind: str
    name: str
    figures: Mapping[str, float]


@dataclass(frozen=True)
class StoredRun:
    verdict: str
    """`error` for a run that a kernel's fault stopped."""
    engine: str
    compiler: str
    cycles: int
    seconds: float
    clock_mhz: float
    bottleneck: Thing | None
    warnings: Counter[str]
    """By code."""
    parts: Mapping[tuple[object, ...], Part]
    """By a key that stays the same when the source's lines move."""


class _Record:
    """A JSON object whose members are checked as they are taken. `path` leads to it, as in "sites[3]."."""

    def __init__(self, members: object, path: str) -> None:
        if not isinstance(members, dict):
            raise ValueError(f"{path.removesuffix('.')} is not an object")
        self.members: dict[str, Any] = members
        self._path = path

    def has(self, key: str) -> bool:
        return self.members.get(key) is not None

    def _get(self, key: str, kinds: tuple[type, ...], what: str) -> Any:
        if type(self.members.get(key)) not in kinds:
            raise ValueError(f"{self._path}{key} is {f'not {what}' if key in self.members else 'missing'}")
        return self.members[key]

    def text(self, key: str) -> str:
        return str(self._get(key, (str,), "text"))

    def number(self, key: str) -> float:
        number: float = self._get(key, (int, float), "a number")
        if not abs(number) < _MOST_FIGURE:
            raise ValueError(f"{self._path}{key} is not a finite number")
        return number

    def numbers(self, *keys: str) -> dict[str, float]:
        return {key: self.number(key) for key in keys}

    def items(self, key: str) -> list[Any]:
        return list(self._get(key, (list,), "a list"))

    def record(self, key: str) -> "_Record":
        return _Record(self._get(key, (dict,), "an object"), f"{self._path}{key}.")

    def records(self, key: str) -> list["_Record"]:
        return [_Record(each, f"{self._path}{key}[{at}].") for at, each in enumerate(self.items(key))]


def stored_run(data: bytes, file: str) -> StoredRun:
    """`file` is for errors."""
    if not data.strip():
        raise StallscopeError(f"{file} is empty; {_REMEDY}")
    try:
        members = json.loads(data)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise StallscopeError(f"{file} is not JSON ({error.msg}: {place}); {_REMEDY}") from None
    except (ValueError, RecursionError):
        raise StallscopeError(f"{file} is not JSON that can be read; {_REMEDY}") from None
    if other := _other_content(members):
        raise StallscopeError(f"{file} holds {other}; {_REMEDY}")
    try:
        return _run(_Record(members, ""))
    except ValueError as error:
        raise StallscopeError(f"{file} is not a whole result, since {error}; {_REMEDY}") from None


def _other_content(members: object) -> str | None:
    keys = members if isinstance(members, dict) else {}
    if known := next((what for key, what in _OTHER_OUTPUTS.items() if key in keys), None):
        return f"{known}, and not the result of one run"
    if "format" not in keys:
        return 'no result of Stallscope, which has the key "format"'
    if keys["format"] != 1:
        return f"format {keys['format']!r:.20}, and this release reads only format 1"
    if "sites" in keys or "cycles" in keys:
        return None
    if isinstance(keys.get("error"), dict):
        return f"only the error of a command that failed ({keys['error'].get('message')!s:.200})"
    return "the output of another command, which has no profile"


def _run(result: _Record) -> StoredRun:
    bottleneck = result.record("bottleneck") if result.has("bottleneck") else None
    return StoredRun(
        verdict="error" if result.has("error") else result.text("verdict"),
        engine=result.text("engine"),
        compiler=result.text("compiler") if result.has("compiler") else "native",  # The first release had no other.
        cycles=int(result.number("cycles")),
        seconds=result.number("seconds"),
        clock_mhz=result.number("clock_mhz"),
        bottleneck=Thing(bottleneck.text("kind"), bottleneck.text("name")) if bottleneck else None,
        warnings=Counter(each.text("code") for each in result.records("warnings")),
        parts=dict(_parts(result)),
    )


def _parts(result: _Record) -> Iterator[tuple[tuple[object, ...], Part]]:
    kernels, names = result.records("kernels"), {}
    units = Counter(kernel.text("name") for kernel in kernels)
    for kernel in kernels:
        unit = kernel.text("name"), int(kernel.number("unit"))
        index = kernel.items("index") if kernel.has("index") else [unit[1]] * (units[unit[0]] > 1)
        name = names[unit] = indexed(unit[0], index)
        yield ("kernel", unit), Part("kernel", name, kernel.numbers("launches", "busy_cycles"))
        pipelines = kernel.records("pipelines")
        for at, pipeline in enumerate(pipelines):
            line = pipeline.number("line")
            # Where the number of loops has changed, nothing tells which one is which.
            key = "loop", unit, len(pipelines), at
            yield key, Part("loop", f"{name}: loop at line {line}", pipeline.numbers("ii", "latency"))
    for site in result.records("sites"):
        name = names.get((site.text("kernel"), int(site.number("unit"))), site.text("kernel"))
        figures = site.numbers("stall_pct", "mb_per_s", "transfers")
        yield ("access", site.text("id")), Part("access", f"{name}: {site.text('op')} {site.text('target')}", figures)
    for channel in result.records("channels"):
        figures = channel.numbers("depth", "max_fill", "mean_fill", "leftover")
        figures["dropped"] = channel.number("dropped") if channel.has("dropped") else 0
        yield ("channel", channel.text("name")), Part("channel", channel.text("name"), figures)
    for usage in result.record("timeline").records("usage"):
        name, idle = usage.record("of").text("name"), usage.record("idle_us")
        yield ("timeline", name), Part("timeline", name, usage.numbers("busy_us"))
        for reason in idle.members:
            yield ("timeline", name, reason), Part("timeline", f"{name}: {reason}", {"idle_us": idle.number(reason)})
    if result.has("calls"):
        calls = result.record("calls")
        means = {f"call_{key}": calls.record(key).number("mean") for key in ("latency", "interval") if calls.has(key)}
        yield ("calls",), Part("calls", "a call", means)
