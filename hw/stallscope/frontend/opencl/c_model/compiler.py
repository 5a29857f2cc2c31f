"""Takes a C model through clang, with a wrapper that finds its arguments in memory."""

import json
import platform
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stallscope.design.errors import Source, StallscopeError
from stallscope.design.types import Float, Struct, Type, byte_size
from stallscope.design.values import Routine
from stallscope.frontend.c.clang.child import Child
from stallscope.frontend.c.clang.driver import GNU_INLINE, Clang, preprocessor_flags, zig_folder

from ..source.flags import BASE_TYPES, opencl_clang
from . import guards
from .imports import imported_builtins

_ENTRY = "__stallscope_entry"
_COMPILE = (
    # As the hardware would: sums wrap, and a loop that does nothing may still never end.
    *("-fwrapv", "-fno-finite-loops", "-fno-stack-protector"),
    *("-Xclang", "-fsanitize=array-bounds", "-Xclang", "-fsanitize-trap=array-bounds"),
)
_MISMATCH = re.compile(r"stallscope mismatch (\d+)")
_POINTER_CLASS, _FLOAT_CLASS = 5, 8
"""What `__builtin_classify_type` gives."""


@dataclass(frozen=True)
class CompiledModel:
    routine: Routine
    """Its first operand is a byte that says whether to run at all. A byte with a failure's code follows its result."""
    can_fail: bool


def compile_model(
    name: str,
    path: Path,
    latency: int,
    types: Sequence[Type],
    defines: Mapping[str, str],
    include: Sequence[Path],
    call: Source | None,
) -> CompiledModel:
    """`types` are those of the call's result and then of its arguments."""
    where = Source(str(path), 1)
    with Child("LLVM", [sys.executable, "-P", guards.__file__], where) as optimiser:
        clang = _for_plain_c(where) if path.suffix == ".c" else opencl_clang(path).plus(*BASE_TYPES)
        clang = clang.plus(*preprocessor_flags(defines, include))
        clang.preprocessed(path)
        clang = clang.plus("-include", str(path.absolute()))
        spelt = _parameter_types(clang, name)
        if len(spelt) != len(types) - 1:
            raise StallscopeError(
                f"'{name}' is called with {len(types) - 1} arguments, but its C model in {path} takes {len(spelt)}: "
                "declare it alike in both files",
                call,
            )
        try:
            module = clang.bitcode("\n".join(_wrapper(name, spelt, types)).encode(), *_COMPILE, GNU_INLINE)
        except StallscopeError as error:
            raise _mismatch(error, name, path, spelt, types, call) from None
        assembly = optimiser.output(module).decode()
    builtins = imported_builtins(assembly, name, where)
    routine = Routine(name, _ENTRY, latency, assembly + _entry(types), builtins)
    return CompiledModel(routine, can_fail=bool(re.search(r"^  ret i8 (?!0$)", assembly, re.MULTILINE)))


def _for_plain_c(where: Source) -> Clang:
    """Zig brings the GNU C library's headers, so the machine needs none. Its own are searched after those."""
    family = platform.machine().replace("x86_64", "x86")
    folders = (f"{family}-linux-gnu", "generic-glibc", f"{family}-linux-any", "any-linux-any")
    library = zig_folder() / "lib"
    headers = (library / "include", *(library / "libc" / "include" / each for each in folders))
    flags = ("-x", "c", "-fno-math-errno", "-D__GLIBC_MINOR__=28")
    return Clang((*flags, *(f"-isystem{each}" for each in headers)), where)


def _parameter_types(clang: Clang, name: str) -> list[str]:
    for node in _objects(clang.syntax_tree(b"", "-Xclang", f"-ast-dump-filter={name}").decode(errors="replace")):
        parts = node.get("inner", ())
        if node.get("name") == name and any(part.get("kind") == "CompoundStmt" for part in parts):
            return [part["type"]["qualType"] for part in parts if part.get("kind") == "ParmVarDecl"]
    raise StallscopeError(f"this C model does not define '{name}': give the function a body here", clang.where)


def _objects(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(), 0
    while (start := text.find("{", end)) >= 0:
        node, end = decoder.raw_decode(text, start)
        yield node


def _wrapper(name: str, spelt: list[str], types: Sequence[Type]) -> Iterator[str]:
    """It is written in C, so that clang passes structs and vectors as the model's own code expects them."""
    positions = range(1, len(types))
    pointers = "".join(f", void *__argument{at}" for at in positions)
    yield f"unsigned char {guards.BODY}(void *__result, unsigned char *__runs{pointers}) {{"
    for at, type in zip(positions, spelt, strict=True):
        yield f"typedef __typeof__({type}) __type{at} __attribute__((aligned(1)));"
        yield _assertion(f"*(__type{at} *)0", types[at], at)
    call = f"{name}({', '.join(f'*(__type{at} *)__argument{at}' for at in positions)})"
    yield _assertion(call, types[0], 0)
    yield f"__builtin_memset(__result, 0, {byte_size(types[0])});"
    yield f"if (*__runs) {{ __auto_type __value = {call}; __builtin_memcpy(__result, &__value, sizeof __value); }}"
    yield "return 0; }"


def _assertion(expression: str, type: Type, position: int) -> str:
    kind = f"__builtin_classify_type({expression})"
    fits = f"{kind} {'==' if isinstance(type, Float) else '!='} {_FLOAT_CLASS}"
    fits += f" && {kind} != {_POINTER_CLASS} && sizeof({expression}) == {byte_size(type)}"
    return f'_Static_assert({fits}, "stallscope mismatch {position}");'


def _mismatch(
    error: StallscopeError, name: str, path: Path, spelt: list[str], types: Sequence[Type], call: Source | None
) -> StallscopeError:
    if not (found := _MISMATCH.search(error.message)):
        return error
    at = int(found[1])
    given = f"a struct of {byte_size(types[at])} bytes" if isinstance(types[at], Struct) else types[at]
    subject = f"argument {at}" if at else "the result"
    there = f"'{spelt[at - 1].replace('__private ', '')}'" if at else "of another type"
    return StallscopeError(
        f"{subject} of '{name}' is {given} here, but {there} in its C model {path}: declare it alike in both files",
        call,
    )


def _entry(types: Sequence[Type]) -> str:
    pointers = ", ".join(f"ptr %p{at}" for at in range(len(types) + 1))
    return f"""
define void @{_ENTRY}({pointers}) {{
  %code = call i8 @{guards.BODY}({pointers})
  %after = getelementptr i8, ptr %p0, i64 {byte_size(types[0])}
  store i8 %code, ptr %after
  ret void
}}
"""
