"""What C++ designs compute, and what is refused."""

from pathlib import Path

import pytest

SQUARES = [k * k for k in range(16)]


def test_templates_classes_and_statics_keep_a_state_for_each_process(run_top):
    result = run_top(
        """
        template <int Step> struct Counter { int at = 0; int next() { return at += Step; } };
        template <int Step> void count(S &out) {
            static Counter<Step> counter;
            for (int k = 0; k < 4; k++) out << counter.next();
        }
        void join(S &a, S &b, int out[4]) { for (int k = 0; k < 4; k++) out[k] = a.read() * 100 + b.read(); }
        void top(int out[4]) {
        #PRAGMA
            S a, b;
            count<1>(a); count<3>(b); join(a, b, out);
        }""".replace("#PRAGMA", "#pragma hls DataFlow")
    )
    assert result["data"]["out"] == [103, 206, 309, 412]
    assert [each["name"] for each in result["kernels"]] == ["count", "count_1", "join"]


def test_fixed_point_values_round_and_saturate(run_top):
    result = run_top("""
        void top(int out[6]) {
            for (int k = 0; k < 6; k++) {
                ap_fixed<12, 8> x = k * 3 - 7;
                ap_fixed<4, 4, AP_RND_CONV, AP_SAT> y = x * ap_ufixed<2, 1>(1.5);
                out[k] = y.to_int();
            }
        }""")
    assert result["data"]["out"] == [-8, -6, -2, 3, 7, 7]


@pytest.mark.parametrize("pragma", ["", "#pragma HLS stream variable=line depth=4"])
def test_an_array_between_processes_is_a_ping_pong_buffer_or_a_stream(run_top, pragma):
    result = run_top(f"""
        void fill(int row, int line[64]) {{ for (int x = 0; x < 64; x++) line[x] = row * x; }}
        void sum(int line[64], int &total) {{ int s = 0; for (int x = 0; x < 64; x++) s += line[x]; total = s; }}
        void top(int out[20]) {{
            for (int row = 0; row < 20; row++) {{
        #pragma HLS dataflow
                int line[64];
        {pragma}
                fill(row, line); sum(line, out[row]);
            }}
        }}""")
    assert result["data"]["out"] == [row * 2016 for row in range(20)]
    assert result["cycles"] < 20 * 64 * 1.3
    assert ("line" in [each["name"] for each in result["channels"]]) == bool(pragma)


def test_tasks_run_with_no_call(run_top):
    result = run_top("""
        #include <hls_task.h>
        void square(S &in, S &out) { int x = in.read(); out << x * x; }
        void feed(S &out) { for (int k = 0; k < 16; k++) out << k; }
        void take(S &in, int out[16]) { for (int k = 0; k < 16; k++) out[k] = in.read(); }
        void top(int out[16]) {
        #pragma HLS dataflow
            hls_thread_local S a, b;
            feed(a);
            hls_thread_local hls::task squaring(square, a, b);
            take(b, out);
        }""")
    assert (result["verdict"], result["data"]["out"]) == ("finished", SQUARES)


def test_a_stream_of_blocks_hands_over_whole_arrays(run_top):
    result = run_top("""
        #include <hls_streamofblocks.h>
        using Block = int[4];
        void make(hls::stream_of_blocks<Block> &out) {
            for (int n = 0; n < 4; n++) {
                hls::write_lock<Block> block(out);
                for (int k = 0; k < 4; k++) block[3 - k] = (n * 4 + k) * (n * 4 + k);
            }
        }
        void take(hls::stream_of_blocks<Block> &in, int out[16]) {
            for (int n = 0; n < 4; n++) {
                hls::read_lock<Block> block(in);
                for (int k = 0; k < 4; k++) out[n * 4 + k] = block[3 - k];
            }
        }
        void top(int out[16]) {
        #pragma HLS dataflow
            hls::stream_of_blocks<Block> blocks;
            make(blocks); take(blocks, out);
        }""")
    assert result["data"]["out"] == SQUARES


SIZES = """
    void burst(S &out, int seen[12]) {
        for (int k = 0; k < 12; k++) { seen[k] = out.size() * 2 + out.full(); out << k; }
    }
    void await(S &in, int out[12]) {
        while (in.size() < 6) {}
        for (int k = 0; k < 12; k++) {
    #pragma HLS pipeline II=3
            out[k] = in.size() * 100 + in.empty() * 50 + in.read();
        }
    }
    void top(int seen[12], int out[12]) {
    #pragma HLS dataflow
        hls::stream<int, DEPTH> s;
        burst(s, seen); await(s, out);
    }"""


@pytest.mark.parametrize("compiler", ["vitis", "native"])
def test_both_ends_see_a_streams_size_as_the_gateware_does(run_top, compiler):
    result = run_top(SIZES, "-D", "DEPTH=6", "--compiler", compiler)
    assert result["data"]["seen"][:2] == [0, 2] and 10 <= max(result["data"]["seen"]) <= 13
    assert result["data"]["out"][0] == 600 and result["data"]["out"][-1] == 111
    built = run_top(SIZES, "-D", "DEPTH=6", "--compiler", compiler, "--engine", "cocotb-icarus")
    assert (built["data"], built["cycles"]) == (result["data"], result["cycles"])


def test_a_wait_for_more_words_than_a_stream_holds_is_a_hang(run_top):
    assert run_top(SIZES, "-D", "DEPTH=5")["verdict"] in ("deadlock", "livelock")


def test_a_write_that_does_not_block_drops_what_a_slow_reader_cannot_take(run_top):
    result = run_top("""
        void offer(S &out, int &dropped) {
            int n = 0;
            for (int k = 0; k < 300; k++) n += !out.write_nb(k);
            out << -1;
            dropped = n;
        }
        void take(S &in) {
            while (in.read() >= 0) {
        #pragma HLS pipeline II=3
            }
        }
        void top(int &dropped) {
        #pragma HLS dataflow
            S s;
            offer(s, dropped); take(s);
        }""")
    assert result["data"]["dropped"] == [198]


@pytest.mark.parametrize(
    "code, line, words",
    [
        ("int *p = new int[n]; out[0] = p[out[1]];", 6, "allocates memory"),
        ("int helper(int); out[0] = helper(n);", 6, "'helper' has no body"),
        ("out[0] = m;", 6, "undeclared identifier 'm'"),
        ("ap_int<8> x; out[0] = x.no_such();", 6, "no member named 'no_such'"),
        ("S s; out[0] = s;", 6, "incompatible type"),
        ("for (int k = 0; k < 2; k++) {\n#pragma HLS pipeline II=n\nout[k] = 1; }", 7, "not a constant expression"),
    ],
)
def test_bad_input_is_refused_at_the_users_line(cli, cpp, code, line, words):
    done = cli("run", cpp(f"\nvoid top(int out[2], int n) {{\n{code}\n}}"), "--top", "top", "--arg", "n=1")
    assert done.status == 2 and f"top.cpp:{line}" in done.err and words in " ".join(done.err.split())


def test_a_wrong_top_function_gets_the_likely_one(cli, cpp):
    done = cli("run", cpp("\nvoid filter(int &x) { x = 1; }"), "--top", "filtre")
    assert done.status == 2 and "'filter'" in done.err


@pytest.mark.parametrize("pragma", ["performance target_ti=10", "bind_op variable=x op=add latency=2", "latency min=9"])
def test_a_pragma_with_no_effect_is_warned_of_at_its_line(run_top, pragma):
    result = run_top(f"\nvoid top(int &x) {{\n#pragma HLS {pragma}\nx = x + 1; }}")
    assert [(each["code"], each["line"]) for each in result["warnings"]] == [("not-modelled", 6)]


def test_a_design_exports_under_its_own_name_and_a_large_shared_array_is_not_synthesized(cli, cpp):
    design = cpp("\nvoid last(int in[9000], S &out) { out << in[8999]; }"), "--top", "last"
    assert "m_axis_out" in cli("verilog", *design, "-o", "rtl").out and Path("rtl/last.v").exists()
    done = cli("synth", *design, "--target", "ulx3s-85f", "-o", "bits")
    assert done.status == 2 and "top.cpp:5" in done.err and "array 'in'" in done.err


def test_each_copy_of_an_unrolled_call_has_its_own_variables_and_streams(run_top):
    result = run_top("""
        void feed(S &out) { for (int k = 0; k < 100; k++) out << k; }
        void add(S &in, S &out) { for (int k = 0; k < 100; k++) out << in.read() + 1; }
        void twice(S &in, S &out) {
        #pragma HLS dataflow
            S middle;
            add(in, middle); add(middle, out);
        }
        void top(S &out) {
        #pragma HLS dataflow
            S s[4];
            feed(s[0]);
            for (int k = 0; k < 3; k++) {
        #pragma HLS unroll
                twice(s[k], s[k + 1]);
            }
            add(s[3], out);
        }""")
    assert result["data"]["out"] == list(range(7, 107)) and result["cycles"] < 120 and len(result["kernels"]) == 8
