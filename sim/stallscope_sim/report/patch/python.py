"""The `depth` of a call of `d.channel`, `d.channels` or `d.link`."""

import ast
from functools import lru_cache

from stallscope.design.resources import Channel

from .edits import Edit, UnpatchableError, line_starts

_POSITIONS = {"channel": 2, "channels": 3, "link": 6}


def edit_for(channel: Channel, text: str) -> Edit:
    method, line = "link" if channel.link else "channels" if channel.array else "channel", channel.where.line
    calls = [each for each in _calls(text).get(method, ()) if each.lineno <= line <= (each.end_lineno or 0)]
    named = [each for each in calls if ast.unparse(each.args[0]) == repr(channel.array or channel.name)]
    if len(calls := named or calls) != 1:
        raise UnpatchableError(f"its line has not exactly one call of {method}() that could be it")
    (call,), starts = calls, line_starts(text)
    if any(isinstance(each, ast.Starred) for each in call.args) or any(each.arg is None for each in call.keywords):
        raise UnpatchableError("its arguments are unpacked")

    def end_of(node: ast.expr) -> int:
        return starts[node.end_lineno or 0] + (node.end_col_offset or 0)

    stated = [*call.args[_POSITIONS[method] :], *(each.value for each in call.keywords if each.arg == "depth")]
    if stated:
        return Edit(starts[stated[0].lineno] + stated[0].col_offset, end_of(stated[0]))
    # After the last argument, and after any brackets around it.
    last, closing = max(map(end_of, [*call.args, *(each.value for each in call.keywords)])), end_of(call) - 1
    if ")" in text[last:closing].partition("#")[0]:
        raise UnpatchableError("its last argument is in brackets")
    return Edit(last, last, ", depth=")


@lru_cache(maxsize=8)
def _calls(text: str) -> dict[str, list[ast.Call]]:
    """Columns count bytes, as positions in the text do."""
    calls: dict[str, list[ast.Call]] = {}
    for node in ast.walk(ast.parse(text.encode("latin-1"))):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
            calls.setdefault(node.func.attr, []).append(node)
    return calls
