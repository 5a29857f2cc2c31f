"""The Design section: the graph with like units as one node or, if that is still large, a close-up and an overview."""

from collections.abc import Iterator

from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.result import Result
from stallscope_sim.report.formatting import thing_text
from stallscope_sim.report.marks import mark_meaning

from .design_graph import design_graph
from .document import Section, folded, legend, note, stall_legend
from .folding import fold, opened_groups
from .graph import Graph, Size
from .graph_drawing import draw_graph
from .layout import LayoutError
from .links import Links
from .markup import Content, tag

_MOST_DETAILED = Size(nodes=32, edges=48)
_CLOSE_UP = Size(nodes=7, edges=16)
_MOST_IN_OVERVIEW = Size(nodes=600, edges=1500)
_MOST_PARALLEL_EDGES, _WIDEST_FAN, _KEPT_OF_A_FAN = 3, 24, 4


def graph_section(schedule: Schedule, result: Result, links: Links) -> Section | None:
    every_unit = design_graph(schedule, result)
    graph = fold(every_unit).bundled(_MOST_PARALLEL_EDGES)
    if not graph.nodes:
        return None
    centre = mark_meaning(result) if graph.has_marks else "worst stall"
    drawings = [_laid_out(_drawings(graph, links, centre))]
    if len(graph.nodes) < len(every_unit.nodes):
        drawings.append(opened_groups(graph, links))
        drawings.append(folded("The graph with every unit", _laid_out(_overview(every_unit, links, centre))))
    words = "A kernel has the colour of its access that stalls most, and a channel that of its worse end."
    words += " A kernel leads to its source, and a channel to its fill."
    if result.bottleneck and not graph.has_marks:
        words += f" The bottleneck, {thing_text(result.bottleneck)}, lies outside the kernels: see the timeline."
    mark = [("marked", centre)] if graph.has_marks else []
    return Section("Design", [legend(*stall_legend(), *mark), drawings, note(words)])


def _laid_out(drawings: Iterator[Content]) -> Content:
    try:
        return list(drawings)
    except LayoutError as error:
        return note(f"The graph could not be laid out: {error}.")


def _drawings(graph: Graph, links: Links, centre: str) -> Iterator[Content]:
    """`centre` says what a close-up is centred on."""
    if graph.fits(_MOST_DETAILED):
        yield draw_graph(graph, links, detailed=True)
        return
    yield tag("h3", f"Around the {centre}")
    yield draw_graph(graph.close_up(_CLOSE_UP), links, detailed=True)
    yield from _overview(graph, links, centre)


def _overview(graph: Graph, links: Links, centre: str) -> Iterator[Content]:
    channels = graph.without_memory().bundled(1)
    whole = channels.without_fans(_WIDEST_FAN, _KEPT_OF_A_FAN)
    part = whole.close_up(_MOST_IN_OVERVIEW)
    if whole.fits(_MOST_IN_OVERVIEW):
        yield tag("h3", "All kernels")
    else:
        nodes = f"{len(part.nodes):,} of {len(whole.nodes):,} nodes"
        yield tag("h3", f"The {nodes} and {len(part.edges):,} of {len(whole.edges):,} edges nearest to the {centre}")
    yield draw_graph(part, links, detailed=False)
    if left_out := len(channels.edges) - len(whole.edges):
        yield note(f"Kernels with over {_WIDEST_FAN} channels show those that stall most; {left_out:,} are left out.")
