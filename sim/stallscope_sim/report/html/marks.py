"""What a page highlights in each of its sections: the cause of a hang, or else the bottleneck."""

from stallscope.design.errors import Source
from stallscope_sim.engine.result import Result, Thing


def marked_things(result: Result) -> set[Thing]:
    if result.hang:
        return {thing for wait in result.hang.chain if wait.at_fault for thing in (wait.who, wait.waits_for)}
    bottleneck = result.bottleneck
    return {Thing(bottleneck.kind, bottleneck.name, bottleneck.unit)} if bottleneck else set()


def marked_lines(result: Result) -> list[Source]:
    if result.hang:
        return [wait.where for wait in result.hang.chain if wait.at_fault]
    return [result.bottleneck.where] if result.bottleneck and result.bottleneck.where else []


def mark_meaning(result: Result) -> str:
    return "cause of the hang" if result.hang else "bottleneck"
