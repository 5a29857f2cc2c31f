"""The wait chain of a hang, and the cause as far as the final state tells it."""

from stallscope_sim.engine.graph import components, reach
from stallscope_sim.engine.protocol import Counters, Livelock
from stallscope_sim.engine.result import Cause, Hang, Verdict, Wait
from stallscope_sim.host.driver import Driver

from .kernel_waits import KernelWaits
from .nodes import ChannelNeed, Edge, Node, UnitNode
from .waits import Waits

_PRECEDENCE: tuple[Cause, ...] = ("host", "not-launched", "count", "depth", "cycle")


def explain_hang(driver: Driver, counters: Counters, livelock: Livelock | None) -> tuple[Verdict, Hang]:
    """It is a livelock only if the run waits for a kernel that keeps moving. Any other poller is a bystander."""
    kernels = KernelWaits(driver, counters, livelock)
    waits = Waits(driver, kernels)
    edges: dict[Node, list[Edge]] = {}
    graph: dict[Node, list[Node]] = {}

    def successors(node: Node) -> list[Node]:
        edges[node] = waits.edges(node)
        graph[node] = [edge.target for edge in edges[node] if not edge.dead_end]
        return graph[node]

    steps = [(node, edge) for node in reach(waits.roots(), successors) for edge in edges[node]]
    component_of = components(graph)

    def on_cycle(node: Node, edge: Edge) -> bool:
        return not edge.dead_end and component_of[node] == component_of[edge.target]

    cycle_causes: dict[Node, Cause] = {}
    for node, edge in steps:
        if on_cycle(node, edge):
            cycle_causes[component_of[node]] = _first(
                cycle_causes.get(component_of[node], "cycle"), _cause_on_cycle(node)
            )
    causes = [cycle_causes[component_of[node]] if on_cycle(node, edge) else edge.dead_end for node, edge in steps]
    cause = _first("cycle", *filter(None, causes))

    # Where the cause is a dead end at a channel, the access that waits for that channel is marked too.
    starved = {node for node, edge in steps if isinstance(node, ChannelNeed) and edge.dead_end == cause}
    chain = (
        Wait(
            waits.thing(node),
            waits.thing(edge.target),
            edge.where,
            edge.reason,
            own == cause or edge.target in starved,
            edge.cure,
        )
        for (node, edge), own in zip(steps, causes, strict=True)
    )
    moving = any(isinstance(node, UnitNode) and kernels.keeps_moving(node.position) for node in graph)
    return "livelock" if moving else "deadlock", Hang(cause, tuple(chain))


def _cause_on_cycle(node: Node) -> Cause:
    if isinstance(node, ChannelNeed):
        return "depth" if node.reader else "cycle"
    return "cycle" if isinstance(node, UnitNode) else "host"


def _first(*causes: Cause) -> Cause:
    return min(causes, key=_PRECEDENCE.index)
