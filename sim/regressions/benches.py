"""Every piece of Verilog that the regressions simulate, with the tests that run on it."""

import os

from examples import packet_filter
from regressions.rig import memory_design, own_blocks
from regressions.rig.bench import BENCH_VARIABLE, AxiMemoryBench, Bench, BlockBench, DesignBench, ExportBench
from regressions.rig.blocks import ChannelRack, TwoClockRack
from regressions.rig.ports import ports_export

_WORDS = 1000
_SHORT_ROUNDS = {"rounds": 6, "n": 24, "transfer_us": 0.2, "launch_us": 0.1}

PACKET_FILTER = ExportBench("packet-filter", "packet_filter", packet_filter.design)

BENCHES: tuple[Bench, ...] = (
    DesignBench("float4", "link", "link", {"lanes": 4, "mhz": 308, "n": _WORDS}),
    DesignBench("float8", "link", "link", {"lanes": 8, "mhz": 294.55, "n": _WORDS}),
    DesignBench("float4-padded", "link", "link", {"lanes": 4, "mhz": 308, "pad": 256, "n": _WORDS}),
    BlockBench("two-clocks", "two_clocks", TwoClockRack),
    BlockBench("own-blocks", "own_blocks", own_blocks.exported),
    BlockBench("channels", "channels", ChannelRack),
    BlockBench("ports", "ports", ports_export),
    DesignBench("producer-consumer", "producer_consumer", "producer_consumer", {"depth": 8, "items": 32}),
    *(DesignBench(f"units-{n}", "replication", "replication", {"units": n, "items": 256}) for n in (1, 2, 4, 8)),
    DesignBench("units-task", "replicated_task", "replication", {"units": 2, "items": 64, "task": True}),
    DesignBench("units-mismatch", "mismatch", "replication", {"units": 4, "items": 256, "blocks": True}),
    DesignBench("double-buffering", "double_buffering", "double_buffering", _SHORT_ROUNDS),
    AxiMemoryBench("axi-memory", "axi_memory", memory_design.design),
    PACKET_FILTER,
)


def current_design() -> DesignBench:
    """Inside a simulator, the bench that it runs."""
    (bench,) = (bench for bench in BENCHES if bench.name == os.environ[BENCH_VARIABLE])
    assert isinstance(bench, DesignBench)
    return bench
