"""States depths in the user's own source, as a unified diff. Each language has a module that finds the edit."""

import difflib
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from stallscope.design.resources import Channel
from stallscope_sim.engine.wording import listed_briefly, short_place

from . import hls, opencl, python
from .edits import Edit, UnpatchableError

__all__ = ["Patch", "patch_for"]


class Patch(NamedTuple):
    diff: bytes
    notes: list[str]
    """Of the depths that it cannot state, or states higher."""


def patch_for(channels: Sequence[Channel], depths: Mapping[str, int]) -> Patch:
    """Channels that one piece of text declares all get the depth of the deepest."""
    files = {(each.depth_where or each.where).file for each in channels}
    # Latin-1 keeps every byte, so that the diff applies whatever the encoding and the line ends are.
    texts = {file: Path(file).read_bytes().decode("latin-1") for file in files if os.path.isfile(file)}
    shared, refused = defaultdict[tuple[str, Edit], list[Channel]](list), defaultdict[str, list[str]](list)
    for channel in channels:
        where = channel.depth_where or channel.where
        language = hls if channel.variable else python if where.file.endswith(".py") else opencl
        try:
            if (channel.link and not channel.link.lossy) or channel.is_fixed or where.file not in texts:
                raise UnpatchableError("no source can state it")
            shared[where.file, language.edit_for(channel, texts[where.file])].append(channel)
        except UnpatchableError as error:
            if depths[channel.name] != channel.depth:
                refused[f"({short_place(where)}), as {error}"].append(f"{channel.name}={depths[channel.name]}")
    notes = [f"Not in the patch: {listed_briefly(names)} {why}." for why, names in refused.items()]
    edits = defaultdict[str, list[tuple[Edit, int]]](list)
    for (file, edit), members in shared.items():
        depth = max(depths[each.name] for each in members)
        if any(each.depth != depth for each in members):
            edits[file].append((edit, depth))
        if len({depths[each.name] for each in members}) > 1:
            names = listed_briefly([each.name for each in members])
            notes.append(f"{names} share a declaration ({short_place(members[0].where)}), so each gets {depth:,}.")
    lines = (line for file in sorted(edits) for line in _diff(file, texts[file], edits[file]))
    return Patch("".join(lines).encode("latin-1"), notes)


def _diff(file: str, old: str, edits: list[tuple[Edit, int]]) -> Iterator[str]:
    new = old
    for edit, depth in sorted(edits, reverse=True):
        new = f"{new[: edit.start]}{edit.before}{depth}{edit.after}{new[edit.end :]}"
    path = Path(file).absolute()
    name = os.fsencode(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).decode("latin-1")
    # The tab ends a name that has spaces.
    for line in difflib.unified_diff(_lines(old), _lines(new), f"{name}\t", f"{name}\t"):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _lines(text: str) -> list[str]:
    *whole, rest = text.split("\n")
    return [*(f"{line}\n" for line in whole), *[rest] * bool(rest)]
