"""The schedule of a design that leaves for other tools, where its buffers may lie outside it."""

from collections.abc import Mapping
from dataclasses import replace

from stallscope.design.errors import Notice, StallscopeError
from stallscope.design.network import Network
from stallscope.design.spelling import no_such

from .build import build_schedule
from .plan import Schedule

MEMORIES = ("ram", "axi")


def export_schedule(network: Network, memory: str | None, depths: Mapping[str, int] | None = None) -> Schedule:
    """`memory` is one of MEMORIES. Without one, only a C++ design's `m_axi` ports lie behind AXI4."""
    if memory not in (None, *MEMORIES):
        raise StallscopeError(no_such("kind of memory", str(memory), MEMORIES))
    is_external = memory == "axi" if memory else any(buffer.bundle for buffer in network.buffers)
    schedule = build_schedule(network, depths=depths, external_memory=is_external)
    unloaded = (
        Notice(
            "unloaded-data",
            f"buffer '{buffer.name}' lies behind AXI4, so its data is not built in: write it to that memory first",
            buffer.where,
        )
        for buffer, place in schedule.memory.placements.items()
        if schedule.memory.banks[place.bank].master and buffer.data is not None and buffer.data.any()
    )
    return replace(schedule, notices=(*schedule.notices, *unloaded))
