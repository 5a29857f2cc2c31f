"""The page of a sweep."""

import math
from collections import Counter
from collections.abc import Iterator

from markupsafe import Markup

from stallscope_sim.analysis.sweeps import Sweep
from stallscope_sim.engine.wording import counted
from stallscope_sim.report.flags import parameter_flags, value_text
from stallscope_sim.report.formatting import bandwidth, duration, thing_text
from stallscope_sim.report.link_sum import link_sum
from stallscope_sim.report.listing import Listing, Row
from stallscope_sim.report.sweep_table import FIGURE_HEADINGS, point_cells, tie_note

from .document import Heading, Section, card, document, note, table
from .markup import Content, shortened, tag
from .sweep_plot import Plots, problem_without_folder

_MOST_PLOTTED = 8000
"""The most points in all plots together."""


def sweep_html(sweep: Sweep, names: list[str], total: int, heading: Heading) -> str:
    """`total` is the number of points, had there been no Ctrl-C."""
    plots = list(_plots(sweep, names))
    sections = [
        Section("Plots", plots) if plots else None,
        Section("Points", table(_listing(sweep, names))) if sweep.points else None,
    ]
    return document(heading, "sweep", _lead(sweep, total), sections)


def _listing(sweep: Sweep, names: list[str]) -> Listing:
    best, rows = sweep.best, []
    has_problems = any(map(problem_without_folder, sweep.points))
    for point in sweep.points:
        problem = [shortened(problem_without_folder(point), 400)] if has_problems else []
        cells = ("best" if point is best else "", *point_cells(point), *problem)
        rows.append(Row(cells, math.inf if point is best else point.mb_per_s or 0, notable=point is best))
    figures = (*FIGURE_HEADINGS, "Problem") if has_problems else FIGURE_HEADINGS
    words = [at for at, name in enumerate(figures, 1 + len(names)) if name in ("Verdict", "Bottleneck", "Problem")]
    return Listing(("", *names, *figures), (0, *words), rows, "with the most MB/s")


def _lead(sweep: Sweep, total: int) -> Markup:
    verdicts = Counter(point.result.verdict if point.result else "error" for point in sweep.points)
    tally = f"{counted(total, 'point')}: {', '.join(f'{number:,} {verdict}' for verdict, number in verdicts.items())}"
    is_cut_short = len(sweep.points) < total
    cut_short = tag("p.warning", f"Interrupted after {len(sweep.points):,} of them.") if is_cut_short else None
    best = sweep.best
    if not (best and best.result):
        return card("open" if is_cut_short else "bad", "No point finished", f"of {tally.rstrip(': ')}", cut_short)
    result, bottleneck = best.result, best.result.bottleneck
    time = duration(result.seconds * 1e6)
    return card(
        "open" if is_cut_short else "good",
        f"Best: {bandwidth(best.mb_per_s)} MB/s" if best.mb_per_s else f"Best: {time}",
        f"of {tally}",
        cut_short,
        tag("pre.fix", parameter_flags(best.parameters)) if best.parameters else None,
        note(tie) if (tie := tie_note(sweep)) else None,
        tag("p", f"It takes {counted(result.cycles, 'cycle')}, or {time} at {result.clock_mhz:g} MHz."),
        tag("p", tag("b", f"Bottleneck: {thing_text(bottleneck)}."), " ", bottleneck.reason) if bottleneck else None,
        tag("p", rates) if (rates := link_sum(result)) else None,
    )


def _plots(sweep: Sweep, names: list[str]) -> Iterator[Content]:
    """A plot for each parameter that varies. The parameter with the most values comes first."""
    points, best = sweep.points, sweep.best
    values = {name: len({value_text(point.parameters[name]) for point in points}) for name in names}
    varied = sorted((name for name in names if values[name] > 1), key=lambda name: -values[name])
    is_thinned = len(points) * len(varied) > _MOST_PLOTTED
    if is_thinned:
        yield note("There are too many points to draw, so each plot keeps the other parameters as at the best point.")
    for name in varied or (names[:1] if points else []):
        shown = list(points)
        if is_thinned:
            held = (best or points[0]).parameters
            shown = [each for each in points if all(each.parameters[key] == held[key] for key in names if key != name)]
        yield tag("h3", "Against ", tag("code", name))
        yield Plots(shown, best, name).content()
