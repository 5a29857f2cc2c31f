"""Projects as Vitis and hls4ml keep them, with their test benches."""

import json
from pathlib import Path

import numpy as np
import pytest

import stallscope_sim

DESIGN = """
    void scale(S &in, S &out, int by) { each: for (int k = 0; k < COUNT; k++) out << in.read() * by; }
    void total(S &in, int *sum) { static int all; for (int k = 0; k < COUNT; k++) all += in.read(); *sum = all; }
    void top(S &in, int by, int *sum) {
    #pragma HLS dataflow
        S scaled;
        scale(in, scaled, by); total(scaled, sum);
    }"""
BENCH = """
    #include <cstdio>
    void top(S &in, int by, int *sum);
    int main() {
        int sum = 0;
        for (int by = 1; by <= 3; by++) {
            S in;
            for (int k = 0; k < WORDS; k++) in << k;
            top(in, by, &sum);
            printf("sum %d\\n", sum);
        }
        return sum != EXPECTED;
    }"""


@pytest.fixture
def sources(cpp):
    def write(words=100, expected=6 * 4950):
        cpp(DESIGN), cpp(BENCH.replace("WORDS", str(words)).replace("EXPECTED", str(expected)), "bench.cpp")
        return "top.cpp", "--top", "top", "--testbench", "bench.cpp", "-D", "COUNT=100"

    return write


def test_a_test_bench_gets_its_answers_and_its_calls_overlap(cli, run_json, sources):
    done = cli("run", *sources())
    assert done.status == 0 and "sum 4950\nsum 14850\nsum 29700\n" in done.out and "3 calls: latency" in done.out
    result = run_json(*sources())
    calls = result["calls"]
    assert calls["count"] == 3 and 100 <= calls["interval"]["min"] < calls["latency"]["min"] <= 110
    assert result["cycles"] < 3 * calls["latency"]["min"]
    assert run_json(*sources(), "--engine", "cocotb-icarus")["calls"] == calls


def test_no_opencl_driver_is_tried_on_a_test_bench(cli, sources):
    done = cli("check", *sources())
    assert done.status == 0 and "driver" not in done.out


def test_a_test_bench_that_fails_fails_the_run(cli, sources):
    done = cli("run", *sources(expected=1))
    assert done.status == 2 and "bench.cpp" in done.err and "status 1" in done.err


def test_a_test_bench_that_gives_too_little_shows_a_hang(run_json, sources):
    result = run_json(*sources(words=99))
    assert result["verdict"] == "deadlock" and "testbench-stopped" in [each["code"] for each in result["warnings"]]


def test_ports_may_be_structs_and_arrays_of_streams(cli, cpp):
    shared = "\nstruct Pair { S in[2], out; };\n"
    cpp(
        shared
        + "int top(Pair &pair, S *more) { pair.out << pair.in[0].read() - pair.in[1].read(); return more->read(); }"
    )
    main = (
        "int main() { Pair p; S m; p.in[0] << 9; p.in[1] << 2; m << 5; return top(p, &m) != 5 || p.out.read() != 7; }"
    )
    cpp(shared + "int top(Pair &, S *);\n" + main, "bench.cpp")
    assert cli("run", "top.cpp", "--top", "top", "--testbench", "bench.cpp").status == 0


PROJECTS = {
    "hls_config.cfg": """
part=xcvu9p-flga2104-2-i

[hls]
Clock="5ns"
syn.top=top
syn.file=top.cpp
syn.cflags=-DCOUNT=100
tb.file=bench.cpp
syn.directive.pipeline=scale/each II=3
syn.directive.stream=top scaled depth=9
""",
    "run_hls.tcl": """
open_project -reset proj
set count 100
add_files top.cpp -cflags "-DCOUNT=$count"
add_files -tb bench.cpp
set_top top
open_solution -reset solution1
create_clock -period 5
set_directive_pipeline -II 3 "scale/each"
set_directive_stream -depth 9 top scaled
csynth_design
exit
""",
}


@pytest.mark.parametrize("ends", ["\n", "\r\n"])
@pytest.mark.parametrize("name", PROJECTS)
def test_a_project_gives_the_files_the_clock_and_the_directives(run_json, sources, name, ends):
    sources()
    Path(name).write_bytes(PROJECTS[name].replace("\n", ends).encode("utf-8" if ends == "\n" else "utf-8-sig"))
    result = run_json(name)
    assert (result["verdict"], result["clock_mhz"], result["calls"]["count"]) == ("finished", 200, 3)
    assert result["kernels"][0]["pipelines"][0]["ii"] == 3
    assert {each["name"]: each["depth"] for each in result["channels"]}["scaled"] == 9


@pytest.mark.parametrize(
    "name, text, words",
    [
        ("run_hls.tcl", "set_top top\nadd_files missing.cpp\n", "missing.cpp"),
        ("run_hls.tcl", "set_top top\nforeach f [glob *.cpp] { add_files $f }\n", "only Tcl"),
        ("hls_config.cfg", "[hls]\nclock=soon\n", "soon"),
    ],
)
def test_a_bad_project_is_refused_at_its_line(cli, sources, name, text, words):
    sources()
    Path(name).write_text(text)
    done = cli("run", name)
    assert done.status == 2 and f"{name}:2" in done.err and words in done.err


def hls4ml_model(strategy):
    """Gives its outputs too."""
    from hls4ml.model import ModelGraph

    rng = np.random.default_rng(1)
    weights, bias, inputs = (rng.integers(-8, 8, shape) / 4 for shape in ((8, 4), (4,), (3, 8)))
    layers = [
        {"class_name": "Input", "name": "x", "input_shape": [8]},
        {"class_name": "Dense", "name": "dense", "n_in": 8, "n_out": 4, "weight_data": weights, "bias_data": bias},
        {"class_name": "Activation", "name": "relu", "activation": "relu"},
    ]
    np.savetxt("inputs.dat", inputs), np.savetxt("outputs.dat", np.zeros((3, 4)))
    settings = {"Precision": "ap_fixed<16,6>", "ReuseFactor": 4, "Strategy": strategy}
    config = {"OutputDir": "net", "ProjectName": "net", "Backend": "Vitis", "IOType": "io_stream", "ClockPeriod": 5}
    config |= {"HLSConfig": {"Model": settings}, "InputData": "inputs.dat", "OutputPredictions": "outputs.dat"}
    config |= {"Part": "xcvu13p-flga2577-2-e", "WriterConfig": {"Namespace": None, "WriteWeightsTxt": True}}
    return ModelGraph.from_layer_list(config, layers), np.maximum(inputs @ weights + bias, 0)


@pytest.mark.parametrize("strategy", ["Latency", "Resource"])
def test_an_hls4ml_project_gives_the_sums_of_its_layers(run_json, strategy):
    model, outputs = hls4ml_model(strategy)
    model.write()
    result = run_json("net")
    assert (result["verdict"], result["calls"]["count"]) == ("finished", 3)
    assert (np.loadtxt("net/tb_data/rtl_cosim_results.log") == outputs).all()


def test_an_hls4ml_model_is_given_its_depths(cli):
    model, _ = hls4ml_model("Latency")
    between = model.output_vars["dense"]
    between.pragma = ("stream", 50)
    depth = stallscope_sim.size_hls4ml(model).depths[between.name]
    assert depth <= 2 and f"variable={between.name} depth={depth}\n" in Path("net/firmware/net.cpp").read_text()
    assert json.loads(Path("net/fifo_depths.json").read_text()) == {between.name: {"initial": 50, "optimized": depth}}


def test_a_namesake_of_the_top_function_is_left_to_the_test_bench(cli, cpp):
    cpp("\nnamespace old { int top(int x) { return x + 3; } }\nint top(int x) { return x + 1; }")
    golden = "\nint top(int);\nnamespace golden { int top(int x) { return x + 2; } }\n"
    cpp(golden + "int main() { return top(5) != 6 || golden::top(5) != 7; }", "bench.cpp")
    done = cli("run", "top.cpp", "--top", "top", "--testbench", "bench.cpp")
    assert done.status == 0 and "1 call:" in done.out


def test_a_script_may_read_the_environment_and_override_every_depth(cli, run_json, cpp, monkeypatch):
    lines = 'add_files top.cpp -cflags "-DCOUNT=$::env(WORDS)"', "config_dataflow -override_user_fifo_depth 40"
    cpp(DESIGN), Path("run.tcl").write_text("\n".join([*lines, "set_top top"]))
    assert "WORDS is not set" in cli("loops", "run.tcl").err
    monkeypatch.setenv("WORDS", "7")
    result = run_json("run.tcl", "--arg", "in=7", "--arg", "by=1")
    assert result["verdict"] == "finished" and [each["depth"] for each in result["channels"]] == [2, 40]
