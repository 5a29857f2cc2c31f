"""The Design section: the whole graph in detail or, for a large design, a close-up and then an overview."""

from collections.abc import Iterator

from stallscope.schedule.plan import Schedule
from stallscope_sim.engine.result import Result
from stallscope_sim.report.formatting import thing_text
from stallscope_sim.report.marks import mark_meaning

from .design_graph import design_graph
from .document import Section, legend, note, stall_legend
from .graph import Graph, Size
from .graph_drawing import draw_graph
from .layout import LayoutError
from .markup import Content, tag
from .sources import Sources

_MOST_DETAILED = Size(nodes=32, edges=48)
_CLOSE_UP = Size(nodes=7, edges=16)
_MOST_IN_OVERVIEW = Size(nodes=600, edges=1500)
_MOST_PARALLEL_EDGES, _WIDEST_FAN, _KEPT_OF_A_FAN = 3, 24, 4


def graph_section(schedule: Schedule, result: Result, sources: Sources) -> Section | None:
    graph = design_graph(schedule, result).bundled(_MOST_PARALLEL_EDGES)
    if not graph.nodes:
        return None
    centre = mark_meaning(result) if graph.has_marks else "worst stall"
    try:
        drawings = list(_drawings(graph, sources, centre))
    except LayoutError as error:
        return Section("Design", note(f"The graph could not be laid out: {error}."))
    words = "A kernel has the colour of its access that stalls most, and a channel that of its worse end."
    if result.bottleneck and not graph.has_marks:
        words += f" The bottleneck, {thing_text(result.bottleneck)}, lies outside the kernels: see the timeline."
    mark = [("marked", centre)] if graph.has_marks else []
    return Section("Design", [legend(*stall_legend(), *mark), drawings, note(words)])


def _drawings(graph: Graph, sources: Sources, centre: str) -> Iterator[Content]:
    """`centre` says what a close-up is centred on."""
    if graph.fits(_MOST_DETAILED):
        yield draw_graph(graph, sources, detailed=True)
        return
    yield tag("h3", f"Around the {centre}")
    yield draw_graph(graph.close_up(_CLOSE_UP), sources, detailed=True)
    channels = graph.without_memory().bundled(1)
    whole = channels.without_fans(_WIDEST_FAN, _KEPT_OF_A_FAN)
    part = whole.close_up(_MOST_IN_OVERVIEW)
    if whole.fits(_MOST_IN_OVERVIEW):
        yield tag("h3", "All kernels")
    else:
        nodes = f"{len(part.nodes):,} of {len(whole.nodes):,} nodes"
        yield tag("h3", f"The {nodes} and {len(part.edges):,} of {len(whole.edges):,} edges nearest to the {centre}")
    yield draw_graph(part, sources, detailed=False)
    if left_out := len(channels.edges) - len(whole.edges):
        yield note(f"Kernels with over {_WIDEST_FAN} channels show those that stall most; {left_out:,} are left out.")
