"""`#pragma HLS stream`, or the directive that stands for it."""

import re

from stallscope.design.resources import Channel

from .edits import Edit, UnpatchableError, code_of, line_starts, name_on_line

_DEPTH = re.compile(
    r"(?i)(?:-depth[ \t]+|\bdepth[ \t]*=[ \t]*)(.+?)(?=(?<=[\w)\]}])[ \t]+(?:[a-z_\"]|-[a-z])|[ \t;]*$)"
)


def edit_for(channel: Channel, text: str) -> Edit:
    assert channel.variable
    if where := channel.depth_where:
        start, end = line_starts(text)[where.line : where.line + 2]
        line = re.split(r"//|/\*|[\r\n]", text[start:end])[0]
        if not re.search(r"(?i)#\s*pragma\s+hls\s+stream|directive[._]stream", line) or not (
            found := _DEPTH.search(line)
        ):
            raise UnpatchableError("a macro or a continued line gives its depth")
        return Edit(start + found.start(1), start + found.end(1))
    code = code_of(text)
    named = name_on_line(code, channel.where.line, channel.variable.partition(".")[0])
    ending = re.compile(r";[ \t]*(?=\r?\n)|(;)").search(code, named.end())
    if not channel.is_local or not ending or ending[1]:
        raise UnpatchableError("no pragma can follow its declaration on a line of its own, in a function")
    newline = "\r\n" if "\r\n" in text else "\n"
    return Edit(ending.end(), ending.end(), f"{newline}#pragma HLS stream variable={channel.variable} depth=")
