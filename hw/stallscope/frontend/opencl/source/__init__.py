"""From a user's file to a printed LLVM module, in which helpers are inlined and scalars are out of memory.

The file is preprocessed with the headers in `include/`. `rewriter.py` turns the vendor's keywords, attributes and
pragmas into plain OpenCL C, which clang then compiles. `promotion.py` alone needs the types of expressions, and gets
them from clang's syntax tree.
"""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from stallscope.design.errors import Notice, Source
from stallscope.frontend.c.clang.driver import (
    FOR_LOWERING,
    GNU_INLINE,
    Clang,
    Inliner,
    preprocessor_flags,
    users_headers,
)
from stallscope.frontend.c.clang.tokens import text_of, tokens_of

from .flags import BASE_TYPES, HEADERS, opencl_clang
from .promotion import promoted
from .rewriter import Rewritten, rewrite

_PRELUDE = (*BASE_TYPES, "-include", str(HEADERS / "stallscope_prelude.h"), "-idirafter", str(HEADERS))
_APINT_HEADER = re.compile(r'^# \d+ ".*/ihc_apint\.h"\n(?:[^#\n].*\n|\n)*', re.MULTILINE)
_INLINED = (
    "library function '{}' takes a pointer, so its latency is not used: it is timed as if its model were written here"
)


def printed_module(
    path: Path, defines: Mapping[str, str], include: Sequence[Path], models: Mapping[str, Path]
) -> tuple[str, list[Notice], list[str]]:
    """Also gives the user's headers that the file includes.

    Calls of the library functions in `models` stay calls. One that takes a pointer is replaced by its .cl model.
    """
    with Inliner(Source(str(path), 1)) as inliner:
        flags = preprocessor_flags(defines, include)
        module, (_, notices, with_pointers), headers = _compiled(path, flags)
        inlined = {name: model for name, model in models.items() if name in with_pointers and model.suffix != ".c"}
        linked = {}
        for model in dict.fromkeys(inlined.values()):
            other, rewritten, _ = _compiled(model, flags)
            linked[other] = [name for name in inlined if inlined[name] == model]
            notices += rewritten.notices
        notices += [Notice("not-modelled", _INLINED.format(name), with_pointers[name]) for name in inlined]
        return inliner.printed(module, linked, models.keys() - inlined), notices, headers


def _compiled(path: Path, flags: list[str]) -> tuple[bytes, Rewritten, list[str]]:
    # The rewriter's own brackets come on top of the user's.
    clang = opencl_clang(path).plus("-fbracket-depth=1024")
    preprocessed = clang.plus("-dD", *flags, *_PRELUDE).preprocessed(path)
    rewritten = rewrite(preprocessed)
    text = rewritten.text
    if _uses_arbitrary_precision(text):
        text = _with_vendors_promotions(clang, text)
    return (
        clang.bitcode(text.encode("latin-1"), *FOR_LOWERING, GNU_INLINE),
        rewritten,
        [*filter(os.path.isfile, users_headers(preprocessed))],
    )


def _uses_arbitrary_precision(text: str) -> bool:
    """The header declares the types in one piece, and many a file includes it and uses none."""
    own = _APINT_HEADER.sub("", text)
    return "_BitInt" in own or (own != text and re.search(r"\bu?int\d+_t\b", own) is not None)


def _with_vendors_promotions(clang: Clang, text: str) -> str:
    text = text_of(tokens_of(clang.run("-E", "-", given=text.encode("latin-1")).decode("latin-1")))
    return promoted(text, clang.syntax_tree(text.encode("latin-1")), clang.where)
