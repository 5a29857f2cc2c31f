"""OpenCL lets one kernel call another, and LLVM does not. A kernel that is called is copied as a plain function."""

from collections.abc import Iterator

from .tokens import Token

_KEYWORDS = ("kernel", "__kernel")
_COPY_PREFIX = "__called_"


def with_callable_copies(declarations: list[list[Token]]) -> list[Token]:
    """Takes the declarations at file scope, and gives their tokens."""
    names = [_kernel_name(declaration) for declaration in declarations]
    kernels = {tokens[at].text for tokens, at in zip(declarations, names, strict=True) if at is not None}
    calls = [[at for at in _calls(tokens) if tokens[at].text in kernels] for tokens in declarations]
    called = {tokens[at].text for tokens, found in zip(declarations, calls, strict=True) for at in found}
    written: list[Token] = []
    for tokens, name, found in zip(declarations, names, calls, strict=True):
        tokens = _renamed(tokens, found)
        if name is not None and tokens[name].text in called:
            written += [token for token in _renamed(tokens, [name]) if token.text not in _KEYWORDS]
        written += tokens
    return written


def _renamed(tokens: list[Token], positions: list[int]) -> list[Token]:
    tokens = list(tokens)
    for at in positions:
        tokens[at] = tokens[at]._replace(text=_COPY_PREFIX + tokens[at].text)
    return tokens


def _kernel_name(tokens: list[Token]) -> int | None:
    depth, is_kernel = 0, False
    for at, token in enumerate(tokens):
        is_kernel |= token.text in _KEYWORDS
        if depth == 0 and token.text == "(" and at and not tokens[at - 1].text.startswith("__attribute"):
            return at - 1 if is_kernel and tokens[at - 1].is_word else None
        depth += token.nesting
    return None


def _calls(tokens: list[Token]) -> Iterator[int]:
    in_body = False
    for at, token in enumerate(tokens):
        in_body |= token.text == "{"
        if in_body and token.text == "(":
            yield at - 1
