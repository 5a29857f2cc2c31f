"""Random programs of one to four kernels, of which most finish and some hang.

    program = random_program(seed)      # or @given(programs())
    design = rendering.design_of(program)
    expected = interpreter.interpret(program)

Without `non_blocking`, no value depends on timing: a buffer that is written belongs to one kernel, and the compute
units of a kernel write elements of their own. Every run comes to rest, as each autorun kernel starts with a blocking
read. A fence follows it, or else a write that does not need the word would go ahead once more while the read waits for
ever. Kernels have no parameters, and an NDRange kernel's launch is its `groups` and `local_size`.
"""

import math
import random
from dataclasses import replace

from hypothesis import strategies as st

from tests.support import description as p
from tests.support.actors import Actor, Declarations, counted_loop
from tests.support.conversation import Context, Conversation
from tests.support.interpreter import interpret
from tests.support.terms import integer, number

_MOST_KERNELS = 4
_MOST_TRIPS = 150


def programs(*, non_blocking=False, most_steps=8):
    """A Hypothesis strategy, which shrinks towards fewer steps."""
    seeds, steps = st.integers(0, 2**32), st.integers(1, most_steps)
    return st.builds(random_program, seeds, steps=steps, non_blocking=st.just(non_blocking))


def random_program(seed, *, steps=6, non_blocking=False):
    """`steps` is about how many transfers, assignments and jumps the kernels' common story has."""
    rng = random.Random(f"{seed} {steps}")
    origin = f"random_program({seed}, steps={steps}, non_blocking={non_blocking})"
    while True:
        program = _draft(rng, steps, non_blocking)
        try:
            outcome = interpret(program)
        except FloatingPointError:
            continue
        if outcome.trips <= _MOST_TRIPS:
            links = tuple(_trimmed(rng, link, outcome) for link in program.links)
            return replace(program, links=links, origin=origin)


def _trimmed(rng, link, outcome):
    """An input port offers what is taken from it, and now and then a word less or more."""
    return replace(link, data=link.data[: max(outcome.reads[link.name] + rng.choice([0] * 18 + [-1, 1]), 0)])


def _draft(rng, steps, non_blocking):
    declared = Declarations(rng)
    readable = [declared.rom()] if rng.random() < 0.3 else []
    readable += [declared.buffer("table", rng.choice(declared.types))] if rng.random() < 0.25 else []
    actors = [Actor(declared, readable) for _ in range(rng.choice([1, 2, 2, 2, 3, 3, 4]))]
    kernels = [_replicated(declared, readable)] if len(actors) < _MOST_KERNELS and rng.random() < 0.15 else []
    conversation = Conversation(
        declared,
        actors,
        readable,
        spare_kernels=_MOST_KERNELS - len(actors) - len(kernels),
        flawed=rng.random() < 0.15,
        non_blocking=non_blocking,
    )
    kernels += _in_rounds(conversation, steps) if rng.random() < 0.4 else _once(conversation, steps)
    links = [
        replace(link, data=declared.data(link.type, 60)) if link.port == "in" and not link.data else link
        for link in declared.links
    ]
    parts = (kernels + conversation.servers, declared.channels, links, declared.buffers, declared.roms)
    return p.Program(*map(tuple, parts))


def _report(actor, indexes, place):
    """Makes the actor's variables observable. `place` is below 8."""
    summary = actor.summary(indexes)
    if actor.rng.random() < 0.6:
        return p.Write(actor.declared.link(summary.type, "out").name, None, summary)
    return p.Assign(p.Element(summary.type, actor.declared.buffer("report", summary.type, 8).name, place), summary)


def _once(conversation, steps):
    parts = conversation.block(Context(jumps=("return",) * (conversation.rng.random() < 0.2)), steps)
    return [
        p.Kernel(actor.name, (*actor.prologue(), *parts[actor], _report(actor, (), number(0))), tuple(actor.arrays))
        for actor in conversation.actors
    ]


def _in_rounds(conversation, steps):
    """A round is a trip of a task's loop, a work-item of an NDRange kernel, or a run of an autorun kernel."""
    rng, declared, actors = conversation.rng, conversation.declared, conversation.actors
    groups, local_size = rng.choice([(1, 1), (1, 3), (2, 2), (3, 1), (2, 3), (1, 6), (4, 2)])
    kinds = ["autorun"] if rng.random() < 0.2 else ["task", "ndrange", "autorun"]
    kinds = {actor: rng.choice(kinds) for actor in actors}
    turn = declared.variable("turn")
    # `return` ends one round, except in a task, where it ends them all.
    jumps = ("return",) * ("task" not in kinds.values())
    parts = conversation.block(Context((turn,), 1, jumps), steps)

    openings, leader = {actor: [] for actor in actors}, actors[0]
    if kinds[leader] == "autorun":
        port = replace(declared.link(p.INT, "in"), data=tuple(range(groups * local_size)))
        declared.links[-1] = port
        openings[leader] += [p.Read(port.name, None, turn), p.Fence()]
    for actor in actors[1:]:
        if kinds[actor] == "autorun":
            channel = declared.channel(p.INT)
            openings[leader].append(p.Write(channel.name, None, turn))
            openings[actor] += [p.Read(channel.name, None, turn), p.Fence()]

    def kernel(actor):
        made, body = p.Kernel(actor.name, (), tuple(actor.arrays)), openings[actor] + parts[actor]
        if kinds[actor] == "task":
            loop = counted_loop(declared, turn, number(groups * local_size), body)
            return replace(made, body=(*actor.prologue(), *loop, _report(actor, (), number(0))))
        body = (*actor.prologue(), *body, _report(actor, (turn,), turn))
        if kinds[actor] == "autorun":
            return replace(made, body=body, autorun=True)
        return replace(
            made, body=(p.Assign(turn, p.GlobalId()), *body), groups=(groups, 1, 1), local_size=(local_size, 1, 1)
        )

    return [kernel(actor) for actor in actors]


def _replicated(declared, readable):
    """An NDRange kernel on several compute units, in which each work-item updates an element of its own."""
    rng, actor = declared.rng, Actor(declared, readable, stateless=True)
    groups = (rng.randint(1, 4), rng.choice([1, 1, 2]), rng.choice([1, 1, 1, 2]))
    local_size = (rng.randint(1, 2), rng.choice([1, 1, 2]), rng.choice([1, 1, 1, 2]))
    sizes = [count * size for count, size in zip(groups, local_size, strict=True)]
    place = p.GlobalId()
    for axis in (1, 2):
        if sizes[axis] > 1:
            place = integer("+", place, integer("*", p.GlobalId(axis), math.prod(sizes[:axis])))
    ids, summary = (p.GlobalId(),), actor.summary(())
    own = p.Element(summary.type, declared.buffer("items", summary.type, math.prod(sizes)).name, place)
    body = [*actor.prologue(), actor.scope(ids).mixed(actor.total, rng.choice([own, place]))]
    body += [*actor.work(ids, 1, ("return",)), *actor.work(ids, 1), p.Assign(own, summary)]
    return p.Kernel(actor.name, tuple(body), units=rng.randint(1, 4), groups=groups, local_size=local_size)
