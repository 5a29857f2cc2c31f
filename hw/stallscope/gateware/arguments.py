"""Checks on the arguments that blocks are built from."""


def whole_number(subject: str, value: object, *, least: int) -> int:
    """Returns `value` if it is an integer of at least `least`, and else raises an error that names `subject`."""
    if not isinstance(value, int) or isinstance(value, bool):
        raise TypeError(f"{subject} must be an integer, not {value!r}")
    if value < least:
        raise ValueError(f"{subject} must be at least {least}, not {value}")
    return value
