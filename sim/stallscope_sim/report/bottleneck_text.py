"""The bottleneck in the terminal report."""

from stallscope_sim.engine.result import Bottleneck, Relief, Result
from stallscope_sim.engine.wording import counted

from .formatting import position_text, thing_text
from .link_sum import link_sum
from .printer import Printer

NO_BOTTLENECK = "No bottleneck: no one kernel, link, channel or bank holds the others up."


def print_bottleneck(printer: Printer, result: Result) -> None:
    if bottleneck := result.bottleneck:
        position = f" ({position_text(bottleneck.where)})" if bottleneck.where else ""
        printer.say(f"Bottleneck: {thing_text(bottleneck)}{position}", "bold")
        printer.say(bottleneck.reason, lead="  ")
        if rates := link_sum(result):
            printer.say(rates, lead="  ")
        if bottleneck.relief:
            printer.say(relief_text(bottleneck, bottleneck.relief, result.cycles), lead="  ")
        printer.say()
    elif is_balanced(result):
        printer.say(NO_BOTTLENECK, "bold")
        printer.say()


def is_balanced(result: Result) -> bool:
    """Whether the run moved data and finished with no bottleneck, which is worth saying."""
    return not result.bottleneck and result.verdict == "finished" and any(site.transfers for site in result.sites)


def relief_text(bottleneck: Bottleneck, relief: Relief, cycles: int) -> str:
    """What `--explain` measured. `cycles` are those of the user's own run."""
    if relief.cycles is None:
        return f"Gain not measured: {relief.change}."
    speed = cycles / max(relief.cycles, 1)
    gain = f"{speed:,.2f} times as fast" if speed >= 1.005 else "no gain"
    text = f"With {relief.change}, a re-run takes {counted(relief.cycles, 'cycle')}: {gain}."
    if not relief.next:
        return text
    still = (relief.next.kind, relief.next.name) == (bottleneck.kind, bottleneck.name)
    return f"{text} {'It is still the limit' if still else f'The limit is then {thing_text(relief.next)}'}."
