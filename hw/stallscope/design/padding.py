"""How the fields that stand for a C struct's padding are named."""

import re

_PADDING = re.compile(r"_pad\d+")


def padding_name(number: int) -> str:
    return f"_pad{number}"


def is_padding(field_name: str) -> bool:
    return _PADDING.fullmatch(field_name) is not None
