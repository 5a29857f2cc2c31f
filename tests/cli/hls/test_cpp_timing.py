"""Vitis's rules, and the pragmas that change them."""

import pytest


def one_loop(body, before="", trips=200):
    """The loop is on line 7."""
    head = "void top(int a[1024], float f[256], int &out)"
    return f"\n{head} {{\n{before}\nfor (int k = 0; k < {trips}; k++) {{\n{body}\n}} }}"


def ii_of(run_top, body, before=""):
    return run_top(one_loop(body, before))["iis"][7]


FOUR_READS = "out += a[4 * k] + a[4 * k + 1] + a[4 * k + 2] + a[4 * k + 3];"


@pytest.mark.parametrize(
    "pragma, ii",
    [
        ("", 2),
        ("#pragma HLS array_partition variable=a cyclic factor=2", 1),
        ("#pragma HLS array_partition variable=a type=block factor=2", 2),
        ("#pragma HLS array_reshape variable=a cyclic factor=4", 1),
        ("#pragma HLS bind_storage variable=a type=ram_1p", 4),
        ("#pragma HLS interface mode=bram port=a storage_type=ram_1wnr", 1),
    ],
)
def test_a_ram_has_two_ports_unless_a_pragma_says_otherwise(run_top, pragma, ii):
    assert ii_of(run_top, FOUR_READS, pragma) == ii


def test_an_allocation_makes_operations_take_turns(run_top):
    body = "#pragma HLS allocation operation instances=mul limit=LIMIT\nint x = a[k]; a[k] = x * k * (x + 1) * (x + 2);"
    assert [ii_of(run_top, body.replace("LIMIT", limit)) for limit in "123"] == [3, 2, 1]


def test_a_sum_of_floats_has_the_ii_of_its_adder(run_top):
    body = "f[0] += (float)a[k];"
    assert ii_of(run_top, body) == 7
    assert ii_of(run_top, "#pragma HLS pipeline II=1\n" + body) == 4
    assert ii_of(run_top, "#pragma HLS bind_op variable=f op=fadd latency=1\n" + body) == 2
    assert run_top(one_loop(body), "--clock", "100")["iis"][7] == 4


def test_a_false_dependence_restores_the_ii(run_top):
    body = "f[a[k] & 255] *= 2.5f;"
    assert ii_of(run_top, body) > 4 and ii_of(run_top, "#pragma HLS dependence variable=f inter false\n" + body) == 1


@pytest.mark.parametrize(
    "inside, before, more",
    [
        ("#pragma HLS latency min=30", "", 28),
        ("", "#pragma HLS bind_storage variable=a type=ram_2p latency=3", 2),
        ("#pragma HLS bind_op variable=out op=mul latency=6", "", 4),
    ],
)
def test_latencies_can_be_stated(run_top, inside, before, more):
    usual, stated = (
        run_top(one_loop(f"{each}\nout = a[k] * k;", outside)) for each, outside in (("", ""), (inside, before))
    )
    assert stated["cycles"] - usual["cycles"] == more


def test_an_m_axi_port_bursts_after_its_latency(run_top):
    port = "#pragma HLS interface m_axi port=a"
    usual, near = (run_top(one_loop("out += a[k];", each))["cycles"] for each in (port, port + " latency=14"))
    assert 270 <= usual <= 280 and usual - near == 50


NEST = """
    void top(S &out) {
        for (int y = 0; y < 100; y++) {
            BESIDE
            for (int x = 0; x < WIDTH; x++) out << x * y * (x + y);
        }
    }"""


def test_only_a_perfect_nest_is_flattened(run_top):
    perfect, kept, beside = (
        run_top(NEST.replace("BESIDE", each), "-D", "WIDTH=100")["cycles"]
        for each in ("", "#pragma HLS loop_flatten off", "out << y;")
    )
    assert perfect < 10_010 and 10_200 <= kept <= beside < 11_000


def test_a_counter_that_is_written_to_a_stream_still_gives_the_trips(run_top):
    result = run_top("\nvoid top(S &out) { for (int y = 0; y < 99; y++) for (int x = 0; x < 99; x++) out << x; }")
    assert result["cycles"] < 99 * 99 + 5


def test_a_short_inner_loop_is_unrolled_into_the_outer_one(run_top):
    short, long = (run_top(NEST.replace("BESIDE", ""), "-D", f"WIDTH={each}")["iis"] for each in (8, 80))
    assert (short, long) == ({6: 8}, {8: 1})


DIAMOND = """
    void split(S &raw, S &bypass) { for (int k = 0; k < 500; k++) { raw << k; bypass << k; } }
    void slow(S &in, S &out) {
        for (int k = 0; k < 500; k++) {
    #pragma HLS pipeline style=STYLE
    #pragma HLS latency min=20
            out << in.read();
        }
    }
    void join(S &cooked, S &bypass, int &sum) { for (int k = 0; k < 500; k++) sum += cooked.read() + bypass.read(); }
    void top(int &sum) {
    #pragma HLS dataflow
        S raw, cooked, bypass;
        split(raw, bypass); slow(raw, cooked); join(cooked, bypass, sum);
    }"""


def test_a_pipeline_that_stalls_as_a_whole_keeps_the_words_that_one_that_flushes_gives_up(run_top):
    flushing, stalling = (run_top(DIAMOND.replace("STYLE", style)) for style in ("flp", "stp"))
    assert (flushing["verdict"], flushing["data"]["sum"]) == ("finished", [499 * 500])
    assert stalling["verdict"] == "deadlock" and stalling["hang"]["fix"]["depths"] == {"bypass": 21}


def test_check_and_size_hold_for_a_pipeline_that_stalls_as_a_whole(cli, cpp):
    design = cpp(DIAMOND.replace("STYLE", "stp")), "--top", "top"
    assert [cli("check", *design, "--depth", f"bypass={depth}").status for depth in (20, 21)] == [1, 0]
    assert "longer ones can need" in " ".join(cli("check", *design, "--depth", "bypass=21").out.split())
    assert "bypass=21" in cli("size", *design).out


@pytest.mark.parametrize("engine", ["cocotb-icarus", "verilator"])
def test_the_gateware_hangs_and_finishes_in_the_models_cycle(run_top, engine):
    for depth in ("19", "22"):
        model, built = (
            run_top(DIAMOND.replace("STYLE", "stp"), "--depth", f"bypass={depth}", "--engine", each)
            for each in ("model", engine)
        )
        assert (built["verdict"], built["cycles"], built["sites"]) == (
            model["verdict"],
            model["cycles"],
            model["sites"],
        )


def test_a_request_and_its_reply_take_two_cycles(run_top):
    result = run_top("""
        void client(S &requests, S &replies, int &total) {
            for (int k = 0; k < 1000; k++) { requests << k; ap_wait(); total += replies.read(); }
        }
        void server(S &requests, S &replies) { for (int k = 0; k < 1000; k++) replies << requests.read() + 1; }
        void top(int &total) {
        #pragma HLS dataflow
            S requests, replies;
            client(requests, replies, total); server(requests, replies);
        }""")
    assert result["data"]["total"] == [500_500] and 2000 <= result["cycles"] <= 2010


def test_a_division_by_a_constant_may_take_no_cycle_at_a_slow_clock(run_top):
    options = "--clock", "100", "--engine", "cocotb-icarus"
    result = run_top(one_loop("a[k] = (k * 7 - 20) / 3;", trips=8), *options)
    assert result["data"]["a"][:8] == [int((k * 7 - 20) / 3) for k in range(8)]


def test_a_bound_that_is_a_product_is_computed_before_the_loop(run_top):
    result = run_top("\nvoid top(S &out, int h, int w) {\nfor (int k = 0; k < h * w; k++) out << k; }", h=20, w=30)
    assert result["iis"][6] == 1 and result["cycles"] < 610


def test_a_bundle_reads_and_writes_at_once_and_waits_for_its_last_response(run_top):
    result = run_top("""
        void top(ap_uint<512> in[1000], ap_uint<512> out[1000]) {
        #pragma HLS interface m_axi port=in
        #pragma HLS interface m_axi port=out
            for (int k = 0; k < 1000; k++) out[k] = in[k];
        }""")
    assert 1000 + 70 + 68 <= result["cycles"] < 1150


def test_registers_are_cleared_at_once_and_fixed_elements_need_no_port(run_top):
    result = run_top("""
        void top(int taps[8], S &out) {
            int seen[256] = {};
        #pragma HLS array_partition variable=seen complete
            for (int k = 0; k < 100; k++) out << (seen[taps[0] + k] += taps[1] * k + taps[2] + taps[3] + taps[4]);
        }""")
    assert result["cycles"] < 256 and result["data"]["out"] == [0] * 100
