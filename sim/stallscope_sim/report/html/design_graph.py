"""A run as a graph: compute units, buffers and ports, and the part of the host that a hang involves."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from stallscope.design.resources import Buffer, Channel
from stallscope.schedule.actions import GlobalAccess
from stallscope.schedule.plan import Schedule
from stallscope_sim.analysis.bottleneck.banks import bank_name
from stallscope_sim.engine.result import Result, SiteProfile, Thing
from stallscope_sim.engine.wording import unit_name
from stallscope_sim.report.marks import marked_things

from .graph import Edge, Graph, Node

_MOST_TIP_LINES, _MOST_HOST_WAITS = 6, 24


def design_graph(schedule: Schedule, result: Result) -> Graph:
    return _Builder(schedule, result).graph


class _Builder:
    def __init__(self, schedule: Schedule, result: Result) -> None:
        self._schedule, self._result, self.graph = schedule, result, Graph([], [])
        self._named: dict[Hashable, Node] = {}
        self._never_launched: set[Node] = set()
        self._marked = marked_things(result)
        by_unit, self._by_channel = defaultdict(list), defaultdict(list)
        for plan, site in zip(schedule.sites, result.sites, strict=True):
            by_unit[plan.unit].append(site)
            self._by_channel[site.op, site.target].append(site)
        self._units = [self._add_unit(position, by_unit[position]) for position in range(len(schedule.units))]
        self._channels = {
            plan.channel.name: self._add_channel(position) for position, plan in enumerate(schedule.channels)
        }
        self._add_memory()
        self._add_host_waits()

    def _node(self, key: Hashable, node: Node) -> Node:
        """The node that has this key. If there is none yet, `node` is added."""
        if key not in self._named:
            self._named[key] = node
            self.graph.nodes.append(node)
        return self._named[key]

    def _add_unit(self, position: int, sites: list[SiteProfile]) -> Node:
        unit, profile = self._schedule.units[position], self._result.kernels[position]
        thing, name = Thing("kernel", unit.kernel.name, unit.number), unit_name(unit.kernel, unit.number)
        stall, ii = _worst(sites), max((pipeline.ii for pipeline in profile.pipelines), default=1)
        detail = f"stall {stall:.0f}%{f', II {ii}' if ii > 1 else ''}" if profile.launches else "never ran"
        stalling = sorted(sites, key=lambda site: -site.stall_pct)[:_MOST_TIP_LINES]
        tip = [f"kernel {name}: busy for {profile.busy_cycles:,} cycles", *map(_site_line, stalling)]
        marked = thing in self._marked or Thing("kernel", thing.name) in self._marked
        node = self._node(thing, Node("kernel", name, detail, tip, stall, marked, profile, unit.kernel.where))
        if not profile.launches:
            self._never_launched.add(node)
        return node

    def _add_channel(self, position: int) -> Edge:
        plan, profile = self._schedule.channels[position], self._result.channels[position]
        name, kind = plan.channel.name, "link" if plan.channel.link else "channel"
        tail = self._port(plan.channel, "in") if plan.writer is None else self._units[plan.writer]
        head = self._port(plan.channel, "out") if plan.reader is None else self._units[plan.reader]
        stalls = {op: _worst(self._by_channel[op, name]) for op in ("write", "read")}
        tip = [
            f"{kind} {name}: depth {plan.depth:,}, max fill {profile.max_fill:,}, mean fill {profile.mean_fill:,.1f}",
            ", ".join(f"its {op} stalls {stall:.1f}%" for op, stall in stalls.items()),
        ]
        detail = ", ".join(f"{op} {stall:.0f}%" for op, stall in stalls.items() if stall >= 1)
        marked, history = Thing(kind, name) in self._marked, self._result._history
        if marked and self._result.hang and history and plan.slots:
            fill = history.final_fills[position]
            detail = {0: "empty", plan.slots * plan.channel.lanes: "full"}.get(fill, f"holds {fill:,}")
        edge = Edge(kind, tail, head, name, detail, tip, max(stalls.values()), marked, profile)
        self.graph.edges.append(edge)
        return edge

    def _port(self, channel: Channel, direction: str) -> Node:
        return self._node(
            (channel.name, direction),
            Node("port", direction, "", [f"{direction}put port {channel.name}"], declared=channel.where),
        )

    def _memory(self, site: SiteProfile, bank: str, *, is_buffer: bool) -> Node:
        """Kernels share a buffer's node, while a pointer parameter belongs to one kernel."""
        tip = f"buffer {site.target} in {bank}" if is_buffer else f"pointer {site.target} of {site.kernel}"
        marked = Thing("memory", bank) in self._marked
        node = Node("memory", site.target, bank if is_buffer else "pointer", [tip], marked=marked)
        node.declared = None if is_buffer else site.where
        return self._node(("memory", site.target, None if is_buffer else site.kernel), node)

    def _add_memory(self) -> None:
        accesses = defaultdict(list)
        for plan, site in zip(self._schedule.sites, self._result.sites, strict=True):
            if isinstance(plan.site, GlobalAccess):
                bank, is_buffer = bank_name(self._schedule, self._result, plan), isinstance(plan.site.memory, Buffer)
                accesses[self._memory(site, bank, is_buffer=is_buffer), self._units[plan.unit], site.op].append(site)
        for (memory, unit, op), sites in accesses.items():
            worst = max(sites, key=lambda site: site.stall_pct)
            ends, stall = (memory, unit) if op == "load" else (unit, memory), worst.stall_pct
            detail, tip = f"{op} {stall:.0f}%" if stall >= 1 else "", [*map(_site_line, sites[:_MOST_TIP_LINES])]
            self.graph.edges.append(Edge("memory", *ends, "", detail, tip, stall, about=worst))

    def _add_host_waits(self) -> None:
        """Waits between kernels get no edges of their own, since the marked channels show them."""
        hang, device = self._result.hang, ("kernel", "channel", "link")
        waits = [wait for wait in (hang.chain if hang else ()) if wait.at_fault]
        waits = [wait for wait in waits if wait.who.kind not in device or wait.waits_for.kind not in device]
        for wait in waits[:_MOST_HOST_WAITS]:
            tail, head = self._node_of(wait.who), self._node_of(wait.waits_for)
            self.graph.edges.append(Edge("wait", tail, head, "", "waits for", [wait.reason], marked=True))

    def _node_of(self, thing: Thing) -> Node:
        """A channel is an edge, so a wait that involves one is drawn to a kernel at its end."""
        if thing.kind in ("channel", "link"):
            edge = self._channels[thing.name]
            return edge.head if edge.head in self._never_launched else edge.tail
        if thing.kind == "kernel":
            thing = Thing("kernel", thing.name, thing.unit or 0)
        return self._node(thing, Node("host", thing.name, thing.kind, [f"{thing.kind} {thing.name}"], marked=True))


def _worst(sites: Iterable[SiteProfile]) -> float:
    return max((site.stall_pct for site in sites), default=0)


def _site_line(site: SiteProfile) -> str:
    return f"line {site.where.line}, {site.op} {site.target}: stall {site.stall_pct:.1f}%"
