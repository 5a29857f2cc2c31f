"""What a page leads with: the verdict, its cause and the fix."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from stallscope.design.errors import Notice
from stallscope_sim.engine.result import ChannelProfile, Hang, Result, Wait
from stallscope_sim.engine.wording import counted
from stallscope_sim.report.bottleneck_text import NO_BOTTLENECK, is_balanced, relief_text
from stallscope_sim.report.drops import drop_warnings, loss_text, other_warnings
from stallscope_sim.report.flags import by_array, depth_flags
from stallscope_sim.report.formatting import calls_text, run_length, thing_text
from stallscope_sim.report.hang_text import FIX_FOUND, cause_text, full_rate_text
from stallscope_sim.report.link_sum import link_sum
from stallscope_sim.report.warnings import by_cause, likewise

from .document import Mood, card, folded, note
from .markup import Content, tag
from .sources import Sources

_VERDICTS: dict[str, tuple[Mood, str, str]] = {
    "finished": ("good", "Finished", "in"),
    "deadlock": ("bad", "Deadlock", "after"),
    "livelock": ("bad", "Livelock", "after"),
    "limit": ("open", "Stopped unfinished", "after"),
}
# A few are shown, and the others folded.
_FEW_WAITS, _MOST_WAITS = 12, 500
_FEW_WARNINGS, _MOST_WARNINGS = 3, 200


def _wording(result: Result) -> tuple[Mood, str, str]:
    if result.verdict == "finished" and (loss := loss_text(result)):
        return "bad", loss.capitalize(), "and finished in"
    return ("bad", "Stopped by an error", "after") if result._error else _VERDICTS[result.verdict]


def verdict_title(result: Result) -> str:
    _, title, _ = _wording(result)
    return title


def verdict_card(result: Result, sources: Sources) -> Markup:
    mood, title, preposition = _wording(result)
    error = result._error
    return card(
        mood,
        title,
        f"{preposition} {run_length(result)}",
        tag("p.lead", tag("b", "Error:"), " ", error.message, " ", sources.place(error.where)) if error else None,
        _warnings(drop_warnings(result), sources),
        tag("p", calls_text(result.calls)) if result.calls else None,
        _hang(result.hang, result.channels, sources) if result.hang else _bottleneck(result, sources),
        _warnings(other_warnings(result), sources),
    )


def _bottleneck(result: Result, sources: Sources) -> Iterator[Content]:
    if bottleneck := result.bottleneck:
        yield tag("p.lead", tag("b", f"Bottleneck: {thing_text(bottleneck)}"), " ", sources.place(bottleneck.where))
        yield tag("p", bottleneck.reason)
        if rates := link_sum(result):
            yield tag("p", rates)
        if bottleneck.relief:
            yield tag("p", relief_text(bottleneck, bottleneck.relief, result.cycles))
        elif result.verdict == "finished":
            yield note("Add ", tag("code", "--explain"), " to measure what relieving it gains.")
    elif is_balanced(result):
        yield tag("p.lead", NO_BOTTLENECK)


def _hang(hang: Hang, channels: Sequence[ChannelProfile], sources: Sources) -> Iterator[Content]:
    yield tag("p.lead", tag("b", f"Cause ({hang.cause}):"), " ", cause_text(hang))
    if hang.fix:
        yield tag("p", tag("b", "Fix:"), " ", FIX_FOUND)
        yield tag("pre.fix", " ".join(depth_flags(by_array(hang.fix.depths, channels))))
        if slower := full_rate_text(hang.fix):
            yield tag("p", slower)
            yield tag("pre.fix", " ".join(depth_flags(by_array(hang.fix.full_rate_depths, channels))))
    yield (tag("p", text) for text in hang.notes)
    at_fault = [wait for wait in hang.chain if wait.at_fault]
    yield tag("h3", "Who waits for what")
    yield _waits(at_fault[:_FEW_WAITS], sources)
    if rest := at_fault[_FEW_WAITS:]:
        yield folded(f"{counted(len(rest), 'more wait')} of the cause", _waits(rest, sources))
    if held_up := [wait for wait in hang.chain if not wait.at_fault]:
        yield folded(f"{counted(len(held_up), 'wait')} held up by that", _waits(held_up, sources))


def _waits(waits: Sequence[Wait], sources: Sources) -> Content:
    rows = (tag("tr", tag("td", sources.place(wait.where)), tag("td", wait.reason)) for wait in waits[:_MOST_WAITS])
    return tag("table.waits", rows), _rest(len(waits) - _MOST_WAITS)


def _warnings(notices: Sequence[Notice], sources: Sources) -> Iterator[Content]:
    def line(cause: Sequence[Notice]) -> Content:
        first = cause[0]
        title, place = tag("b", f"Warning ({first.code}):"), sources.place(first.where)
        return tag("p.warning", title, " ", first.message, " ", place, " ", likewise(cause))

    causes = by_cause(notices)
    yield map(line, causes[:_FEW_WARNINGS])
    if rest := causes[_FEW_WARNINGS:]:
        summary = f"{counted(len(rest), 'more warning')}: {', '.join(dict.fromkeys(cause[0].code for cause in rest))}"
        yield folded(summary, map(line, causes[_FEW_WARNINGS:_MOST_WARNINGS]), _rest(len(causes) - _MOST_WARNINGS))


def _rest(number: int) -> Content:
    return note(f"And {number:,} more, which --json lists.") if number > 0 else None
