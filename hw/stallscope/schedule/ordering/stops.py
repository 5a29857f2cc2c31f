"""Orders run-time checks and prints, which must take effect only if the program, run in order, would reach them.

A program can stop for good at a blocking channel access, or at a check that fails.
"""

from collections.abc import Iterator, Sequence

from stallscope.design.statements import Check, Effect, Print
from stallscope.schedule.actions import blocks_on_channel

from .dependences import Gap


def check_gaps(actions: Sequence[Effect]) -> Iterator[Gap]:
    """A check comes after the last blocking access before it."""
    blocking: Effect | None = None
    for action in actions:
        if blocks_on_channel(action):
            blocking = action
        elif blocking and isinstance(action, Check):
            yield blocking, action, 1


def print_gaps(actions: Sequence[Effect]) -> Iterator[Gap]:
    """A print comes after every earlier place at which the program could stop, and not after any later one."""
    latest: Print | None = None
    since: list[Effect] = []
    for action in actions:
        stops = isinstance(action, Check) or blocks_on_channel(action)
        if latest and (stops or isinstance(action, Print)):
            yield latest, action, 0
        if isinstance(action, Print):
            yield from ((earlier, action, 0 if isinstance(earlier, Check) else 1) for earlier in since)
            latest, since = action, []
        elif stops:
            since.append(action)
