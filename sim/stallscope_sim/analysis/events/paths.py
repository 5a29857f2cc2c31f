"""Longest paths through a graph of millions of edges."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stallscope_sim.model.array_loops import Items, Variable, array_loop, each_below
from stallscope_sim.model.emit.code import Code
from stallscope_sim.model.emit.numbers import Number

Nodes = NDArray[np.int32]
Times = NDArray[np.int64]
Integers = NDArray[np.signedinteger]
UNREACHED = -(1 << 61)
"""As a time, or as the weight of an edge that is left out. Two of them add up without overflow."""


def edge_order(nodes: int, sources: Nodes, targets: Nodes) -> Nodes:
    """Each edge comes after all that lead to its source. Those on a cycle or behind one are left out."""
    order, links = np.empty(len(sources), np.int32), np.empty(len(sources), np.int32)
    waiting, firsts, ready = np.zeros(nodes, np.int32), np.full(nodes, -1, np.int32), np.empty(nodes, np.int32)
    return order[: _order(nodes, len(sources), sources, targets, links, firsts, waiting, ready, order)]


def lengthen(times: Integers, sources: Nodes, targets: Nodes, weights: Integers) -> None:
    """Raises the times until they keep to all the edges, which are in order."""
    _lengthen(len(sources), 0, 1, sources, targets, weights, times)


def lengthen_back(times: Integers, sources: Nodes, targets: Nodes, weights: Integers) -> None:
    """The same for times that are counted back from the end."""
    _lengthen(len(sources), len(sources) - 1, -1, targets, sources, weights, times)


def last_edges(times: Times, sources: Nodes, targets: Nodes, weights: Times, ranks: NDArray[np.int8]) -> Nodes:
    """For each node the edge of the lowest rank among those that set its time, or -1."""
    tight = np.flatnonzero(times[sources] + weights == times[targets])
    tight = tight[np.argsort(-ranks[tight], kind="stable")]
    edges = np.full(len(times), -1, np.int32)
    edges[targets[tight]] = tight
    return edges


def trace(node: int, edges: Nodes, sources: Nodes, path: Nodes) -> Nodes:
    """Follows the `last_edges` back from a node. It gives a part of `path`, which has room for each node."""
    return path[: _trace(int(node), edges, sources, path)]


@array_loop
def _order(code: Code, nodes: Number, count: Number, *arrays: Any) -> Number:
    """Kahn's method. `firsts` and `links` list the edges from each node."""
    sources, targets, links, firsts, waiting, ready, order = arrays
    done, stacked = Variable(code, 0), Variable(code, 0)
    with each_below(code, count) as edge:
        links[edge], firsts[sources[edge]] = firsts[sources[edge]], edge
        waiting[targets[edge]] += 1
    with each_below(code, nodes) as node, code.when(waiting[node].equals(0)):
        ready[stacked.next()] = node
    with code.repeat(lambda: stacked.get() > 0):
        stacked.set(stacked.get() - 1)
        out = Variable(code, firsts[ready[stacked.get()]])
        with code.repeat(lambda: out.get() >= 0):
            order[done.next()], target = out.get(), targets[out.get()]
            waiting[target] -= 1
            with code.when(waiting[target].equals(0)):
                ready[stacked.next()] = target
            out.set(links[out.get()])
    return done.get()


@array_loop
def _lengthen(code: Code, count: Number, first: Number, stride: Number, *arrays: Items) -> Number:
    sources, targets, weights, times = arrays
    with each_below(code, count) as turn:
        edge = first + turn * stride
        target, time = targets[edge], times[sources[edge]] + weights[edge]
        times[target] = (time > times[target]).choose(time, times[target])
    return count


@array_loop
def _trace(code: Code, last: Number, edges: Items, sources: Items, path: Items) -> Number:
    length, edge = Variable(code, 0), Variable(code, edges[last])
    with code.repeat(lambda: edge.get() >= 0):
        path[length.next()] = edge.get()
        edge.set(edges[sources[edge.get()]])
    return length.get()
