"""Random traffic between kernels.

It is written as one sequential story, of which each kernel gets its own part. All take the same branches and make the
same trips, so counts match and even rendezvous channels cannot hang. Bursts and windows depart from the story's order,
so they finish only with enough depth, and a flaw adds an access that has no partner.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

from tests.support import description as p
from tests.support.actors import DEEPEST_NEST, Actor, counted_loop
from tests.support.terms import Scope, integer, number


@dataclass(frozen=True)
class Context:
    known: tuple = ()
    """Small run-time numbers on which all kernels agree."""
    depth: int = 0
    jumps: tuple = ()


class Conversation:
    """Each step gives the statements of each actor, in a dict."""

    def __init__(self, declared, actors, readable, *, spare_kernels, flawed, non_blocking):
        self.rng, self.declared, self.actors = declared.rng, declared, actors
        self.servers = []
        self._readable, self._spare_kernels = readable, spare_kernels
        self._flawed, self._non_blocking = flawed, non_blocking
        self._routes = defaultdict(list)
        self._service = self._settings = None

    def block(self, context, steps):
        parts = defaultdict(list)
        while steps > 0:
            size = self.rng.randint(1, steps)
            kinds = [self._send] * 4 + [self._work] * 3 + [self._port, self._share, self._round_trip, self._serve]
            kinds += [self._jump] * 2 * bool(context.jumps) + [self._stream] * (context.depth < DEEPEST_NEST)
            nests = [self._branch] + [self._loop] * 3 * (context.depth < DEEPEST_NEST)
            kind = self.rng.choice(kinds)
            if self.rng.random() < (0.7, 0.35, 0.25, 0.1)[context.depth]:
                step, steps = self.rng.choice(nests)(context, size), steps - size
            elif kind == self._share:
                shared = self.declared.variable("shared")
                step, context = self._share(context, shared), replace(context, known=(*context.known, shared))
            else:
                step, steps = kind(context), steps - 1
            for actor, statements in step.items():
                parts[actor] += statements
                parts[actor] += [p.Fence()] if statements and self.rng.random() < 0.08 else []
        return parts

    def _agreed(self, context):
        """Never a constant: a constant `if` could drop one end of a channel, and a constant index claims only one."""
        if context.known and self.rng.random() < 0.85:
            known = self.rng.choice(context.known)
            return known if self.rng.random() < 0.6 else integer("+", known, self.rng.choice(context.known))
        self._settings = self._settings or self.declared.buffer("settings", p.INT)
        return Scope(self.rng, indexes=context.known).element(self._settings)

    def _test(self, context):
        masked = integer("&", self._agreed(context), self.rng.choice([1, 3]))
        return p.Compare(self.rng.choice(["==", "!="]), masked, number(self.rng.randrange(2)))

    def _loop(self, context, steps):
        rng, variable = self.rng, self.declared.variable("i")
        stop = integer("&", self._agreed(context), 3)
        if rng.random() < 0.65:
            stop = number(rng.choice([0, 1, 2, 3, 3, 4] if context.depth else [0, 1, 3, 4, 5, 6, 7, 8]))
        jumps = ("break", "continue", *(jump for jump in context.jumps if jump == "return"))
        parts = self.block(Context((*context.known, variable), context.depth + 1, jumps), steps)
        looping = [actor for actor in self.actors if parts[actor] or rng.random() < 0.2]
        return {actor: counted_loop(self.declared, variable, stop, parts[actor]) for actor in looping}

    def _branch(self, context, steps):
        test, second = self._test(context), self.rng.randrange(steps)
        then, otherwise = self.block(context, steps - second), self.block(context, second)
        branching = [actor for actor in self.actors if then[actor] or otherwise[actor]]
        return {actor: [p.If(test, tuple(then[actor]), tuple(otherwise[actor]))] for actor in branching}

    def _jump(self, context):
        jump = p.If(self._test(context), (p.Jump(self.rng.choice(context.jumps)),))
        return {actor: [jump] for actor in self.actors}

    def _work(self, context):
        actor = self.rng.choice(self.actors)
        return {actor: actor.work(context.known, context.depth)}

    def _pair(self):
        if len(self.actors) == 1 or self.rng.random() < 0.05:
            return [self.rng.choice(self.actors)] * 2
        return self.rng.sample(self.actors, 2)

    def _route(self, writer, reader, type=None):
        """A channel or link between two actors, where None is the outside. Using one again gives it more sites."""
        rng, routes = self.rng, self._routes[writer, reader]
        fitting = [route for route in routes if type in (None, route.type)]
        if fitting and rng.random() < 0.55:
            return rng.choice(fitting)
        type = type or rng.choice(self.declared.types)
        if writer is None or reader is None:
            routes.append(self.declared.link(type, "out" if writer else "in"))
        elif writer is not reader and rng.random() < 0.25:
            routes.append(self.declared.link(type))
        else:
            count = rng.choice([2, 3]) if rng.random() < 0.15 else None
            routes.append(self.declared.channel(type, count, least_depth=int(writer is reader)))
        return routes[-1]

    def _pick(self, route, context):
        count = getattr(route, "count", None)
        return count and integer("%", integer("&", self._agreed(context), 7), count)

    def _give(self, actor, route, index, context):
        value = actor.scope(context.known).term(route.type, 1)
        return self._maybe_trying(actor, p.Write(route.name, index, value), context)

    def _take(self, actor, route, index, context):
        read = p.Read(route.name, index, self.declared.variable("got", route.type))
        return [*self._maybe_trying(actor, read, context), *actor.absorb(read.target, context.known)]

    def _maybe_trying(self, actor, access, context):
        """Polling is bounded, so that no run goes on for ever."""
        if not self._non_blocking or self.rng.random() < 0.5:
            return [access]
        ok = self.declared.variable("ok", p.BIT)
        attempt = [replace(access, ok=ok), actor.scope(()).mixed(actor.total, ok)]
        if context.depth < DEEPEST_NEST and self.rng.random() < 0.4:
            body = (*attempt, p.If(ok, (p.Jump("break"),)))
            attempt = [p.For(self.declared.variable("attempt"), number(0), number(self.rng.randint(1, 4)), 1, body)]
        return (
            attempt if self.rng.random() < 0.1 else [*attempt, p.If(p.Compare("==", ok, p.Const(p.BIT, 0)), (access,))]
        )

    def _send(self, context, pair=None):
        writer, reader = pair or self._pair()
        route = self._route(writer, reader)
        index = self._pick(route, context)
        gives, takes = self._give(writer, route, index, context), self._take(reader, route, index, context)
        if self._flawed and self.rng.random() < 0.5:
            side, self._flawed = self.rng.choice([gives, takes]), False
            side += side
        return _joined((writer, gives), (reader, takes))

    def _port(self, context):
        actor = self.rng.choice(self.actors)
        if self.rng.random() < 0.5:
            return {actor: self._take(actor, self._route(None, actor), None, context)}
        return {actor: self._give(actor, self._route(actor, None), None, context)}

    def _share(self, context, shared):
        """One actor's data comes to steer them all."""
        teller = self.rng.choice(self.actors)
        secret = integer("+", teller.scope(context.known).term(p.INT, 1), self._agreed(context))
        parts = [(teller, [p.Assign(shared, integer("&", secret, 3))])]
        for listener in self.actors:
            if listener is not teller:
                route = self._route(teller, listener, p.INT)
                index = self._pick(route, context)
                parts += [
                    (teller, [p.Write(route.name, index, shared)]),
                    (listener, [p.Read(route.name, index, shared)]),
                ]
        return _joined(*parts)

    def _round_trip(self, context):
        ring = self.rng.sample(self.actors, self.rng.randint(min(2, len(self.actors)), len(self.actors)))
        hops = [self._send(context, pair) for pair in zip(ring, ring[1:] + ring[:1], strict=True)]
        return _joined(*(part for hop in hops for part in hop.items()))

    def _stream(self, context):
        """The two ends loop differently over the same words."""
        rng, (writer, reader) = self.rng, self._pair()
        if writer is reader and rng.random() < 0.7:
            return self._work(context)
        count, inner = rng.randint(2, 4), replace(context, depth=context.depth + 1)

        def loop(trips, *bodies):
            return counted_loop(
                self.declared, self.declared.variable("k"), number(trips), [s for b in bodies for s in b]
            )

        first = self._route(writer, reader)
        at_first = self._pick(first, context)
        give, take = self._give(writer, first, at_first, inner), self._take(reader, first, at_first, inner)
        shape = rng.choice(["reshaped", "reshaped", "burst", "window"])
        if shape == "reshaped":
            writes, reads = rng.sample([1, 2], 2)
            return _joined(
                (writer, loop(2 * count // writes, *[give] * writes)),
                (reader, loop(2 * count // reads, *[take] * reads)),
            )
        ends = (writer, reader) if shape == "burst" else (reader, writer)
        second = self._route(*ends)
        at_second = self._pick(second, context)
        gives, takes = self._give(ends[0], second, at_second, inner), self._take(ends[1], second, at_second, inner)
        ahead, alongside = (gives, takes) if shape == "burst" else (takes, gives)
        return _joined((writer, loop(count, give) + loop(count, ahead)), (reader, loop(count, take, alongside)))

    def _serve(self, context):
        """A job goes to one unit of a replicated autorun kernel, and its result comes back."""
        if not self._spare_kernels:
            return self._send(context)
        if self._service is None:
            self._service = (*self.rng.choices(self.actors, k=2), *self._server())
        client, collector, jobs, results = self._service
        index = self._pick(jobs, context)
        give, take = self._give(client, jobs, index, context), self._take(collector, results, index, context)
        return _joined((client, give), (collector, take))

    def _server(self):
        rng, declared = self.rng, self.declared
        server, units = Actor(declared, self._readable, stateless=True), rng.randint(1, 3)
        jobs, results = (declared.channel(rng.choice(declared.types), units) for _ in range(2))
        # Each unit has its own copy of an array, so that much state is safe.
        server.add_array()
        job, me = declared.variable("job", jobs.type), (p.UnitNumber(),)
        body = [*server.prologue(), p.Read(jobs.name, me[0], job), p.Fence(), server.scope(me).mixed(server.total, job)]
        body += [
            *server.work(me, 1),
            p.Write(results.name, me[0], server.scope(me).converted(server.total, results.type)),
        ]
        body += server.work(me, 1, ("return",)) + server.work(me, 1)
        self.servers.append(p.Kernel(server.name, tuple(body), tuple(server.arrays), autorun=True, units=units))
        return jobs, results


def _joined(*parts):
    joined = defaultdict(list)
    for actor, statements in parts:
        joined[actor] += statements
    return joined
