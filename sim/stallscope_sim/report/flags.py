"""Options as a report suggests them, to be pasted into a command."""

import shlex
from collections.abc import Mapping


def depth_flags(depths: Mapping[str, int]) -> list[str]:
    """Quoted, since a shell would expand the brackets in the name of an array's channel."""
    return [shlex.join(["--depth", f"{name}={depth}"]) for name, depth in depths.items()]


def parameter_flags(parameters: Mapping[str, object]) -> str:
    """The -D options that repeat a point of a sweep, quoted for a shell."""
    return " ".join(shlex.join(["-D", f"{name}={value_text(value)}"]) for name, value in parameters.items())


def value_text(value: object) -> str:
    """A parameter's value, written as -D takes it."""
    return str(value).lower() if isinstance(value, bool) else str(value)
