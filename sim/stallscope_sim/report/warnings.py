"""Gathers the warnings that have one cause, such as the same words about each channel of an array."""

import re
from collections import defaultdict
from collections.abc import Sequence

from stallscope.design.errors import Notice
from stallscope_sim.engine.wording import listed_briefly, short_place

from .listing import name_ranges

_QUOTED = re.compile(r"(?<!\w)'([^'\s]+)'")
_NUMBER = re.compile(r"(\d+,)*\d+( values?\b)?")


def by_cause(notices: Sequence[Notice]) -> list[list[Notice]]:
    """Messages have one cause if they differ only in their names and numbers."""
    causes = defaultdict(list)
    for notice in notices:
        causes[notice.code, _NUMBER.sub("", _QUOTED.sub("''", notice.message))].append(notice)
    return list(causes.values())


def likewise(notices: Sequence[Notice]) -> str | None:
    """Names the others that a cause's first warning stands for, by what they quote or else by their lines."""
    first, *others = notices
    if not others:
        return None
    own = _QUOTED.findall(first.message)
    names = [next((name for name in _QUOTED.findall(each.message) if name not in own), "") for each in others]
    if all(names):
        return f"Likewise for {listed_briefly(name_ranges(names))}."
    places = [short_place(each.where) for each in others if each.where and each.where != first.where]
    at = f", at {listed_briefly(list(dict.fromkeys(places)))}" if places else ""
    return f"And {len(others):,} more like it{at}."
