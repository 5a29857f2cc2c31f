"""Where a compiler that flattens only perfect nests parts a loop from the code around it."""

from collections.abc import Iterator

from stallscope.design.statements import Fence, Loop, LoopKind, Read, Statement, Write
from stallscope.design.values import Op, reachable

from .nest import Side

_SLOW = (Op.MULTIPLY, Op.DIVIDE, Op.REMAINDER, Op.SQUARE_ROOT, Op.CALL)


def unflattened(body: tuple[Statement, ...], outer: Loop | None = None) -> Iterator[tuple[Loop, Side]]:
    """The cuts of `Cuts`. Entering an inner loop takes a cycle even where no code stands before it."""
    loops = [at for at, each in enumerate(body) if isinstance(each, Loop)]
    for position, at in enumerate(loops):
        loop = body[at]
        assert isinstance(loop, Loop)
        if not (outer and len(loops) == 1 and _flattens(outer, loop)) and loop.kind is not LoopKind.RESTART:
            has_slow_bound = any(each.op in _SLOW for each in reachable([loop.enter]))
            if outer or has_slow_bound or at > (loops[position - 1] + 1 if position else 0):
                yield loop, Side.BEFORE
            if at == loops[-1] and (at < len(body) - 1 or (outer and len(loops) == 1)):
                yield loop, Side.AFTER
        yield from unflattened(loop.body, loop)


def _flattens(outer: Loop, inner: Loop) -> bool:
    """Arithmetic and accesses to memory beside the inner loop move into it, but accesses to channels do not."""
    is_constant = inner.counter and inner.counter.is_fixed
    is_alone = not any(isinstance(each, Read | Write | Fence) for each in outer.body)
    is_allowed = inner.may_flatten and outer.may_flatten and inner.is_pipelined and outer.kind is LoopKind.WRITTEN
    return bool(is_constant and is_alone and is_allowed and inner.enter.equals(1))
