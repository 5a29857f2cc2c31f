"""Reads the text of a `#pragma HLS`, and spells the call that stands for it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from stallscope.design.errors import Source

_NUMBERS = {
    "pipeline": ("ii",),
    "unroll": ("factor",),
    "stream": ("depth",),
    "interface": ("depth", "latency"),
    "array_partition": ("factor", "dim"),
    "array_reshape": ("factor", "dim"),
    "dependence": ("distance",),
    "latency": ("min",),
    "allocation": ("limit",),
    "bind_op": ("latency",),
    "bind_storage": ("latency",),
}
"""The options that are C++ expressions, so that macros and template constants count."""
ON_VARIABLES = ("stream", "array_partition", "array_reshape", "dependence", "bind_storage")
KNOWN = {*_NUMBERS, "dataflow", "inline", "loop_flatten", "protocol"}
UNSTATED = -1
"""The number of an option that is left out."""

_KEY = re.compile(r"(?<![\w.:>])([A-Za-z_]\w*)\s*=(?!=)")
_BEFORE_FLAG = re.compile(r"(?<=[\w)\]])\s+(?=[A-Za-z_])")


@dataclass(frozen=True)
class Pragma:
    name: str
    options: Mapping[str, str]
    """Their names, like the pragma's own, are in lower case."""
    flags: frozenset[str]
    where: Source
    is_directive: bool = False

    @property
    def variable(self) -> str | None:
        return self.options.get("variable") if self.name in ON_VARIABLES else None

    @property
    def numbered(self) -> tuple[str, ...]:
        """The options whose numbers its call passes, in that order."""
        return _NUMBERS.get(self.name, ())

    def says(self, word: str, option: str = "") -> bool:
        """In any of the spellings `word`, `word=true` and `option=word`."""
        return (
            word in self.flags
            or self.options.get(word, "").lower() == "true"
            or self.options.get(option, "").lower() == word
        )

    def calls(self, number: int) -> str:
        """An expression. It does nothing while a `constexpr` function is being evaluated."""
        numbers = [f"(long)({self.options[key]})" if key in self.options else str(UNSTATED) for key in self.numbered]
        arguments = ", ".join([*numbers, "0", "0", "0"][:3])
        names = self.variable.split(",") if self.variable else []
        addresses = [f"::__stallscope::address({name})" for name in names] or ["nullptr"]
        calls = ", ".join(f"::__stallscope_hls_pragma({number}, {address}, {arguments})" for address in addresses)
        return f"(__builtin_is_constant_evaluated() ? void() : ({calls}))"


def read_pragma(text: str, where: Source, *, is_directive: bool = False) -> Pragma:
    """`text` is what follows `#pragma HLS`."""
    head, *rest = _KEY.split(text.strip().rstrip(";"))
    name, *flags = head.split() or [""]
    options = {}
    for key, following in zip(rest[::2], rest[1::2], strict=True):
        options[key.lower()], *more = _BEFORE_FLAG.split(following.strip().strip(",")) or [""]
        flags += more
    return Pragma(name.lower(), options, frozenset(flag.lower() for flag in flags), where, is_directive)
