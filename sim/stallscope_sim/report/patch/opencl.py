"""The attribute `depth` of a channel."""

import re

from stallscope.design.resources import Channel

from .edits import Edit, UnpatchableError, closer, code_of, name_on_line

_DEPTH = re.compile(r"\b(?:__)?depth(?:__)?\s*(?=\()")
_SUBSCRIPT, _ATTRIBUTE = re.compile(r"\s*(?=\[)"), re.compile(r"\s*__attribute__\s*(?=\()")


def edit_for(channel: Channel, text: str) -> Edit:
    code = code_of(text)
    named = name_on_line(code, channel.where.line, channel.name.partition("[")[0])
    start = max(code.rfind(mark, 0, named.start()) for mark in ";{}") + 1
    if not (keyword := re.compile(r"\bchannel\b").search(code, start, named.start())):
        raise UnpatchableError("it is a pipe, or a macro declares it")
    end = named.end()
    for part in (_SUBSCRIPT, _ATTRIBUTE):
        while found := part.match(code, end):
            end = closer(code, found.end()) + 1
    if not code[end:].lstrip().startswith((",", ";")):
        raise UnpatchableError("a macro gives its attributes")
    # An attribute before the first name is shared by all that the statement declares.
    first_comma = code.find(",", keyword.end(), named.start())
    first_name = re.compile(r"\w+\s*(?:\[|,|;|__attribute__\s*\((?:[^,;]*\)\s*[,;]))").search(code, keyword.end())
    shared_end = named.start() if first_comma < 0 or not first_name else first_name.start()
    if stated := _DEPTH.search(code, named.end(), end) or _DEPTH.search(code, start, shared_end):
        return Edit(stated.end() + 1, closer(code, stated.end()))
    if channel.depth:
        raise UnpatchableError("a macro gives its depth")
    return Edit(end, end, " __attribute__((depth(", ")))")
