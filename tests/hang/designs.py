"""Small designs that hang, or nearly do, each for one reason."""

import numpy as np

import stallscope as ss


def bursts(burst=16, rounds=1, read=None, steady=0, host=None, link_ns=None):
    """The writer fills one channel and then the other, while the reader alternates."""
    d = ss.Design(runtime=ss.Runtime(launch_us=0))
    left = d.channel("left", ss.i32, depth=2) if link_ns is None else d.link("left", ss.i32, latency_ns=link_ns)
    right = d.channel("right", ss.i32, depth=2)
    pairs = burst * rounds if read is None else read

    @d.kernel
    def fill():
        for i in range(steady):
            left.write(i)
        for _ in range(rounds):
            for i in range(burst):
                left.write(i)
            for i in range(burst):
                right.write(i)

    @d.kernel
    def pair():
        for _ in range(steady):
            left.read()
        for _ in range(pairs):
            left.read()
            ss.fence()
            right.read()

    if host:

        @d.host
        def main(h):
            h.wait([h.queue("one").launch(fill), h.queue("two").launch(pair)])
            host()

    return d


def counts(written, read, polls=False, launches=None, finish=False):
    """`launches` are those of one in-order queue. With `finish`, the host waits for each."""
    d = ss.Design(runtime=ss.Runtime(launch_us=0))
    pipe = d.channel("pipe", ss.i32, depth=4)

    @d.kernel
    def send():
        for i in range(written):
            pipe.write(i)

    @d.kernel
    def take():
        got = 0
        while got < read:
            if polls:
                ok, _ = pipe.try_read()
                got += 1 if ok else 0
            else:
                pipe.read()
                got += 1

    if launches:

        @d.host
        def main(h):
            for name in launches:
                h.queue("q").launch(name)
                if finish:
                    h.queue("q").finish()

    return d


def echo(window, latency=1, depth=4, bits=(32, 32)):
    """A client sends `window` requests before it takes the replies."""
    d = ss.Design()
    ask, answer = d.channel("ask", ss.sint(bits[0]), depth), d.channel("answer", ss.sint(bits[1]), depth)

    @d.kernel
    def client():
        for i in range(window):
            ask.write(i)
        for _ in range(window):
            answer.read()

    @d.kernel
    def server():
        for _ in ss.loop(window, latency=latency):
            request = ask.read()
            answer.write(request + 1)

    return d


def ring(reply_needs_request=True):
    """Each kernel reads before it writes."""
    d = ss.Design()
    there, back = d.channel("there", ss.i32, depth=4), d.channel("back", ss.i32, depth=4)

    @d.kernel
    def ping():
        word = back.read()
        there.write(word if reply_needs_request else 0)

    @d.kernel
    def pong():
        back.write(there.read())

    return d


def with_idle_poller(d):
    """Adds an autorun kernel that has nothing to do with the rest."""
    commands, log = d.link("commands", ss.i32, data=np.arange(3)), d.link("log", ss.i32)

    @d.kernel(autorun=True)
    def watch():
        ok, command = commands.try_read()
        if ok:
            log.write(command)

    return d


def lossy(count=40):
    """The source drops what does not fit, and the slow sink waits for all of it."""
    d = ss.Design()
    samples = d.channel("samples", ss.i32, depth=2)

    @d.kernel
    def source():
        for i in range(count):
            samples.try_write(i)

    @d.kernel
    def sink():
        for _ in ss.loop(count, ii=4):
            samples.read()

    return d


def race(hangs=True):
    """The sink looks once, after a pause that is long enough unless the source is delayed."""
    d = ss.Design(runtime=ss.Runtime(launch_us=0))
    flag, ack = d.channel("flag", ss.i32, depth=1), d.channel("ack", ss.i32, depth=1)
    seen = d.buffer("seen", ss.i32, 1)

    @d.kernel
    def source():
        flag.write(1)
        ss.fence()
        ack.read()

    @d.kernel
    def sink():
        for _ in range(8):
            pass
        ok, word = flag.try_read()
        seen[0] = word
        if ok or not hangs:
            ack.write(word)

    @d.host
    def main(h):
        done = [h.queue("one").launch(source), h.queue("two").launch(sink)]
        assert h.queue("one").read(seen, wait_for=done, blocking=True).data[0] == 1

    return d


def flood():
    """An autorun kernel writes for ever to a reader that first waits for a word which never comes."""
    d = ss.Design()
    noise, go = d.channel("noise", ss.vector(ss.u64, 64), depth=2), d.channel("go", ss.i32)
    quiet = d.link("quiet", ss.i32, data=np.arange(0))
    word = ss.vector(ss.u64, 64)

    @d.kernel(autorun=True)
    def babble():
        noise.write(word(ss.u64(1)))
        ss.fence()
        ok, number = quiet.try_read()
        if ok:
            go.write(number)

    @d.kernel
    def listen():
        go.read()
        ss.fence()
        noise.read()

    return d


def endless(autorun=False):
    d = ss.Design()
    ticks = d.link("ticks", ss.i32)

    @d.kernel(autorun=autorun)
    def tick():
        while True:
            ticks.write(1)

    return d
