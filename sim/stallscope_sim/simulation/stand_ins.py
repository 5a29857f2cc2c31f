"""Replaces a design's RTL blocks by the kernels that stand in for them on the model."""

from dataclasses import replace

from stallscope.builder import Program
from stallscope.design.errors import Notice, StallscopeError
from stallscope_sim.engine.wording import listed_briefly


def runs_on_rtl(engine: str | None, seed: int | None) -> bool:
    """Whether a run with these options keeps the blocks. A seed replays what `check` found with the stand-ins."""
    return seed is None if engine is None else engine != "model"


def with_stand_ins(program: Program) -> Program:
    network = program.network
    if not (blocks := [kernel for kernel in network.kernels if kernel.block]):
        return program
    for block in (each for each in blocks if not each.stand_in):
        raise StallscopeError(
            f"block '{block.name}' is RTL, which the model cannot run, and `check` and `size` work on the model: "
            "write a function with the block's timing that stands in for it, such as "
            "`def stand_in(): results.write(samples.read())`, and give it as in d.rtl(..., model=stand_in)",
            block.where,
        )
    message = (
        f"the model stands in for the RTL of {listed_briefly([each.name for each in blocks])}, so this holds only as "
        "far as the two agree; `stallscope run` says where they differ"
    )
    kernels = tuple(kernel.stand_in or kernel for kernel in network.kernels)
    notices = (*network.notices, Notice("stand-in", message, blocks[0].where))
    return replace(program, network=replace(network, kernels=kernels, notices=notices))
