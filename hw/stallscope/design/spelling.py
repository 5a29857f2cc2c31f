"""What to tell a user who gives a name that does not exist."""

import difflib
from collections.abc import Collection

_MOST_OFFERED, _MOST_LISTED = 3, 12
_LEAST_LIKENESS = 0.6


def no_such(kind: str, name: str, known: Collection[str]) -> str:
    """A whole message: it offers the nearest of the `known` names or, when none is near, lists them."""
    message = f"there is no {kind} {name!r}"
    if guess := did_you_mean(name, known):
        return f"{message}; {guess}"
    if not known:
        return f"{message}, nor any other"
    listed = ", ".join(list(known)[:_MOST_LISTED])
    return f"{message}; choose from {listed}{', ...' if len(known) > _MOST_LISTED else ''}"


def did_you_mean(name: str, known: Collection[str]) -> str:
    """The question, or nothing if none of the `known` names is near."""
    nearest = _nearest(name, known)[:_MOST_OFFERED]
    return f"did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""


def public_names(holder: object) -> list[str]:
    return getattr(holder, "__all__", None) or [name for name in dir(holder) if not name.startswith("_")]


def _nearest(name: str, known: Collection[str]) -> list[str]:
    """All that tie for it, whatever their case."""
    likeness = {each: difflib.SequenceMatcher(None, _letters(each), _letters(name)).ratio() for each in known}
    best = max([_LEAST_LIKENESS, *likeness.values()])
    return [each for each in known if likeness[each] == best]


def _letters(name: str) -> str:
    """Without an option's dashes, which would make any two short options look alike."""
    return name.lstrip("-").casefold()
