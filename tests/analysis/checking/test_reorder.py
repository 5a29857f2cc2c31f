import linecache

import pytest

import stallscope as ss
from stallscope_sim.analysis.checking import check, reorder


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


def test_a_swap_whose_run_is_given_up_is_warned_of(monkeypatch):
    monkeypatch.setattr(reorder, "_MOST_SLOWDOWN", 0.002)
    assert {notice.code for notice in reorders(exchange())} == {"reorder-untried"}


def test_a_dependence_through_an_array_orders_two_accesses(monkeypatch):
    monkeypatch.setattr(reorder, "MOST_SWAPS", 0)
    assert not reorders(exchange(through_array=True))
    assert [notice.code for notice in reorders(exchange())] == ["reorder-untried"]


def parallel(depth=0, fenced=False, detour=False):
    d = ss.Design()
    one, two = d.channel("one", ss.i32, depth=depth), d.channel("two", ss.i32, depth=depth)
    last = d.channel("last", ss.i32, depth=depth) if detour else two

    @d.kernel
    def fork():
        for i in range(8):
            one.write(i)
            if fenced:
                ss.fence()
            two.write(i)

    def relay():
        last.write(two.read())

    if detour:
        d.kernel(relay, autorun=True)

    @d.kernel
    def join():
        for _ in range(8):
            one.read()
            if fenced:
                ss.fence()
            last.read()

    return d


def test_a_swap_on_parallel_channels_is_warned_of_at_both_ends():
    lines = [linecache.getline(each.where.file, each.where.line).strip() for each in reorders(parallel())]
    assert lines == ["two.write(i)", "last.read()"]


def test_the_two_ways_may_lead_through_other_kernels():
    assert any("in kernel 'join'" in notice.message for notice in reorders(parallel(detour=True)))


@pytest.mark.parametrize("cure", [{"depth": 1}, {"fenced": True}], ids=str)
def test_room_or_fences_make_parallel_channels_safe(cure):
    assert not reorders(parallel(**cure))


@pytest.mark.parametrize(
    ("flags", "warnings"),
    [
        ("CLK_CHANNEL_MEM_FENCE", 0),
        ("CLK_CHANNEL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE", 0),
        ("CLK_LOCAL_MEM_FENCE", 1),
        ("CLK_GLOBAL_MEM_FENCE", 1),
    ],
)
def test_only_the_channel_flag_parts_channel_calls(flags, warnings, tmp_path):
    (tmp_path / "ask.cl").write_text(
        "channel int ask, answer;\n"
        f"kernel void client() {{ write_channel_intel(ask, 1); mem_fence({flags});\n read_channel_intel(answer); }}\n"
        "kernel void server() { write_channel_intel(answer, read_channel_intel(ask)); }\n"
    )
    d = ss.Design()
    d.opencl(str(tmp_path / "ask.cl"))
    assert len(reorders(d)) == warnings
