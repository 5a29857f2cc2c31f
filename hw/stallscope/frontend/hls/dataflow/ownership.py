"""Gives each statement to the process that runs it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from stallscope.design.errors import Source
from stallscope.design.expressions import Expressions
from stallscope.design.launches import restarting
from stallscope.design.statements import Loop, LoopKind, Statement, walk
from stallscope.frontend.c.llvm.frames import Frame, chain_of
from stallscope.frontend.c.memory.rewriting import Statements
from stallscope.frontend.c.memory.storage import Declare, Promise

from ..environment import Boundary, TaskMark
from ..scopes import Scopes


@dataclass(eq=False)
class Process:
    name: str
    where: Source
    is_task: bool = False
    children: dict[object, "Process"] = field(default_factory=dict)
    """The processes of the regions that it calls. Two calls of one region share them, as they share its hardware."""


class Stitching:
    """What `Ownership` asks for where processes meet. Each method gives the statements to use in place of the given."""

    def between(self, groups: list[list[Statement]]) -> list[Statement]:
        """For the processes of one region, in their order."""
        raise NotImplementedError

    def around(self, caller: Process, region: list[Statement], *, is_repeated: bool) -> list[Statement]:
        """For a region that sequential code calls."""
        raise NotImplementedError


Owners = dict[Statement, Process]


class Ownership:
    def __init__(self, values: Expressions, scopes: Scopes, owners: Owners, stitching: Stitching) -> None:
        """It fills `owners`, but for a loop that only repeats a region."""
        self._values, self._scopes, self._owners, self._stitching = values, scopes, owners, stitching
        self._tasks: set[object] = set()
        self._loops = 0

    def divided(self, body: Statements, top: Process) -> Statements:
        return tuple(self._in_sequence(self._with_tasks(body), 1, top))

    def _with_tasks(self, body: Statements) -> list[Statement]:
        """Makes each task's code the body of a loop, and keeps only the first of a task that is met again."""
        open_tasks: list[tuple[TaskMark | None, list[Statement]]] = [(None, [])]
        for each in body:
            if isinstance(each, TaskMark) and each.task:
                open_tasks.append((each, []))
            elif isinstance(each, TaskMark):
                mark, code = open_tasks.pop()
                if mark and mark.task not in self._tasks:
                    self._tasks.add(mark.task)
                    open_tasks[-1][1].append(restarting(self._values, tuple(code), mark.where))
            elif isinstance(each, Loop):
                open_tasks[-1][1].append(replace(each, body=tuple(self._with_tasks(each.body))))
            else:
                open_tasks[-1][1].append(each)
        return open_tasks[0][1]

    def _in_sequence(self, statements: list[Statement], depth: int, process: Process) -> list[Statement]:
        """The statements lie in frames with at least `depth` in their chain."""
        done: list[Statement] = []
        for frame, group in _by_call(statements, depth):
            if frame and self._scopes.has(frame, "dataflow"):
                region = self._in_region(group, depth + 1, process, frame, (frame.function,))
                done += self._stitching.around(process, region, is_repeated=self._loops > 0)
            elif frame:
                done += self._in_sequence(group, depth + 1, process)
            else:
                done += [new for each in group for new in self._one_in_sequence(each, depth, process)]
        return done

    def _one_in_sequence(self, statement: Statement, depth: int, process: Process) -> list[Statement]:
        if not isinstance(statement, Loop):
            self._owners[statement] = process
            return [] if isinstance(statement, Boundary) else [statement]
        if statement.kind is LoopKind.RESTART:
            return [self._task(statement, depth)]
        if self._scopes.is_flowing_loop(statement.where):
            region: list[Statement] = [self._repeated_region(statement, depth, process, ())]
            return self._stitching.around(process, region, is_repeated=self._loops > 0)
        self._loops += 1
        loop = replace(statement, body=tuple(self._in_sequence(list(statement.body), depth, process)))
        self._loops -= 1
        self._owners[loop] = process
        return [loop]

    def _task(self, loop: Loop, depth: int) -> Loop:
        """Its function is pipelined only if it says so, and then it flushes."""
        frame = next((frame for frame, _ in _by_call(list(loop.body), depth) if frame), None)
        process = Process(frame.name if frame else "task", frame.where if frame else loop.where, is_task=True)
        said = self._scopes.of(frame, "pipeline") if frame else None
        body = tuple(self._in_sequence(list(loop.body), depth, process))
        is_pipelined = said is not None and not said.is_off
        ii = (said and said.number("ii", 0)) or 1
        loop = replace(
            loop, body=body, where=process.where, is_pipelined=is_pipelined, flushes=is_pipelined, least_ii=ii
        )
        self._owners[loop] = process
        return loop

    def _repeated_region(self, loop: Loop, depth: int, caller: Process, key: tuple[object, ...]) -> Loop:
        frame = chain_of(loop.where)[-1]
        return replace(loop, body=tuple(self._in_region(list(loop.body), depth, caller, frame, (*key, loop.where))))

    def _in_region(
        self, statements: list[Statement], depth: int, caller: Process, own: Frame, key: tuple[object, ...]
    ) -> list[Statement]:
        """Each call is a process, and so is each loop. Any other code is one more."""
        groups, seen = [], Counter[object]()

        def process(kind: object, name: str, where: Source) -> Process:
            return caller.children.setdefault((*key, kind, seen[kind]), Process(name, where))

        for frame, group, at in self._without_inlined(statements, depth):
            if frame:
                seen[frame.function] += 1
                if self._scopes.has(frame, "dataflow"):
                    groups.append(
                        self._in_region(group, at + 1, caller, frame, (*key, frame.function, seen[frame.function]))
                    )
                else:
                    groups.append(self._in_sequence(group, at + 1, process(frame.function, frame.name, frame.where)))
                continue
            for each in group:
                if not isinstance(each, Loop) or each.kind is LoopKind.RESTART:
                    groups.append(self._one_in_sequence(each, at, process(None, own.name, own.where)))
                    continue
                seen[each.where] += 1
                if self._scopes.is_flowing_loop(each.where):
                    groups.append([self._repeated_region(each, at, caller, (*key, seen[each.where]))])
                else:
                    owner = process(each.where, f"{own.name}_loop{each.where.line}", each.where)
                    groups.append(self._one_in_sequence(each, at, owner))
        return self._stitching.between(groups)

    def _without_inlined(
        self, statements: list[Statement], depth: int
    ) -> Iterator[tuple[Frame | None, list[Statement], int]]:
        """A function that asks to be inlined is no process, so its own calls and loops are."""
        for frame, group in _by_call(statements, depth):
            said = self._scopes.of(frame, "inline") if frame else None
            is_dissolved = said and not said.is_off and not said.pragma.says("recursive")
            if (
                is_dissolved
                and not self._scopes.has(frame, "pipeline")
                and any(isinstance(each, Loop) for each in group)
            ):
                yield from self._without_inlined(group, depth + 1)
            else:
                yield frame, group, depth


def _by_call(statements: list[Statement], depth: int) -> list[tuple[Frame | None, list[Statement]]]:
    """Runs of statements from one call, or from no call. A statement that has lost its place stays with its call."""
    groups: list[tuple[Frame | None, list[Statement]]] = []
    open_calls: dict[Frame, int] = {}
    for each in statements:
        chain = chain_of(each.where)
        frame = chain[depth] if len(chain) > depth else None
        if isinstance(each, Boundary) and not frame:
            open_calls.clear()
        if frame in open_calls and all(other is None for other, _ in groups[open_calls[frame] + 1 :]):
            for _, strays in groups[open_calls[frame] + 1 :]:
                groups[open_calls[frame]][1].extend(strays)
            del groups[open_calls[frame] + 1 :]
        elif frame or not groups or groups[-1][0]:
            open_calls |= {frame: len(groups)} if frame else {}
            groups.append((frame, []))
        groups[-1][1].append(each)
    return groups


def does_work(statement: Statement) -> bool:
    return not isinstance(statement, Declare | Promise | Boundary)


def processes_in(statements: list[Statement], owners: Owners) -> list[Process]:
    found = (owners.get(each) for each in walk(tuple(statements)) if does_work(each))
    return list(dict.fromkeys(filter(None, found)))
