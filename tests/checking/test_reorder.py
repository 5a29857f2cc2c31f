import linecache

import pytest

import stallscope as ss
from stallscope_sim.checking import check, reorder


def call_and_reply(between=None, servers=1):
    """The reply cannot come before the request, but only `between` tells a compiler so."""
    d = ss.Design()
    ask, answer = d.channels("ask", ss.i32, servers, depth=2), d.channels("answer", ss.i32, servers, depth=2)
    notes = d.channel("notes", ss.i32, depth=16)

    @d.kernel
    def client():
        for i in range(6):
            ask[i % servers].write(i)
            if between == "fence":
                ss.fence()
            if between == "another access":
                notes.write(i)
            answer[i % servers].read()

    @d.kernel(autorun=True, units=servers)
    def server():
        answer[ss.compute_id()].write(ask[ss.compute_id()].read())
        if between == "another access":
            notes.read()

    @d.host
    def main(h):
        h.queue("q").launch(client)

    return d


def reorders(design):
    result = check(design)
    assert result.verdict == "safe"
    return [notice for notice in result.warnings if notice.code.startswith("reorder")]


@pytest.mark.parametrize("options", [{}, {"servers": 3}, {"between": "another access"}], ids=str)
def test_one_warning_puts_the_fence_before_the_read_of_the_reply(options):
    (notice,) = reorders(call_and_reply(**options))
    assert linecache.getline(notice.where.file, notice.where.line).strip() == "answer[i % servers].read()"
    assert "write of ask" in notice.message and notice.message.endswith(f"ss.fence() before line {notice.where.line}")


def test_the_fence_ends_the_warning():
    assert not reorders(call_and_reply("fence"))


def exchange(through_array=False):
    """West writes before it reads, so east may do either first."""
    d = ss.Design()
    there, back = d.channel("there", ss.i32, depth=1), d.channel("back", ss.i32, depth=1)

    @d.kernel
    def east():
        kept = ss.local(ss.i32, 4)
        for i in range(4):
            if through_array:
                kept[i] = back.read()
                there.write(kept[3 - i])
            else:
                there.write(i)
                back.read()

    @d.kernel
    def west():
        for i in range(4):
            back.write(i)
            ss.fence()
            there.read()

    return d


def test_a_swap_that_is_harmless_gets_no_warning():
    assert not reorders(exchange())


def test_a_dependence_through_an_array_orders_two_accesses(monkeypatch):
    monkeypatch.setattr(reorder, "MOST_SWAPS", 0)
    assert not reorders(exchange(through_array=True))
    assert [notice.code for notice in reorders(exchange())] == ["reorder-untried"]


def test_accesses_on_no_cycle_of_kernels_are_left_to_the_compiler():
    d = ss.Design()
    one, two = d.channel("one", ss.i32), d.channel("two", ss.i32)

    @d.kernel
    def fork():
        one.write(1)
        two.write(2)

    @d.kernel
    def join():
        one.read()
        two.read()

    assert not reorders(d)
