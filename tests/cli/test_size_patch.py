"""`size --verify` and `size --patch`."""

import json
import subprocess
from pathlib import Path

import pytest

KERNELS = """
kernel void writer(void) {
    for (int i = 0; i < 16; i++) write_channel_intel(A, i);
    mem_fence(CLK_CHANNEL_MEM_FENCE);
    for (int i = 0; i < 16; i++) write_channel_intel(B, i);
}
kernel void reader(void) {
    for (int i = 0; i < 16; i++) {
        read_channel_intel(B);
        mem_fence(CLK_CHANNEL_MEM_FENCE);
        read_channel_intel(A);
    }
}"""
CPP = """#include <hls_stream.h>
using S = hls::stream<int>;
#define ROOM 3
void writer(S &a, S &b) { for (int i = 0; i < 16; i++) a << i; for (int i = 0; i < 16; i++) b << i; }
void reader(S &a, S &b, S &out) { for (int i = 0; i < 16; i++) out << b.read() + a.read(); }
void top(S &out) {
#pragma HLS dataflow
    DECLARED
    writer(a, b); reader(a, b, out);
}
"""
PYTHON = """import stallscope as ss
def design(room=3):  # größe
    d = ss.Design()
    DECLARED
    @d.kernel
    def writer():
        for i in range(16):
            a.write(i)
        for i in range(16):
            b.write(i)
    @d.kernel
    def reader():
        for _ in range(16):
            _ = b.read()
            _ = a.read()
    return d
"""


def opencl(declared, a="a", b="b"):
    return f"#define ROOM 3\n#define A {a}\n#define B {b}\n{declared}{KERNELS}"


def patched(cli, name, *options):
    """The file once it is patched, which must then pass."""
    assert cli("size", name, *options, "--verify").status == 1
    done = cli("size", name, *options, "--patch", "depths.patch")
    subprocess.run(["patch", "--binary", "-p0", "-i", "depths.patch"], check=True, capture_output=True)
    assert cli("size", name, *options, "--verify").status == 0
    return " ".join(done.out.split())


DEPTH = "__attribute__((depth({})))".format


@pytest.mark.parametrize(
    "before, after",
    [
        ("channel int a, b;", f"channel int a {DEPTH(16)}, b;"),
        (f"channel int b, a {DEPTH('(ROOM + 1)')}; // a", f"channel int b, a {DEPTH(16)}; // a"),
        (f"channel int a\n  {DEPTH(2)}, b {DEPTH(9)};", f"channel int a\n  {DEPTH(16)}, b {DEPTH(0)};"),
        (f"{DEPTH(2)} channel int a, b;", f"{DEPTH(16)} channel int a, b;"),
    ],
)
def test_opencl_gets_its_attribute(cli, before, after):
    Path("my kernels.cl").write_text(opencl(before))
    patched(cli, "my kernels.cl")
    assert Path("my kernels.cl").read_text() == opencl(after)


def test_an_array_gets_its_deepest_and_every_other_byte_stays(cli):
    def saved(declared):
        return opencl(f"// gr\xf6\xdfe\n{declared}", "c[0]", "c[1]").replace("\n", "\r\n").encode("latin-1")

    Path("k.cl").write_bytes(saved("channel int c[2];"))
    assert "c[0], c[1] share a declaration (k.cl:5), so each gets 16" in patched(cli, "k.cl")
    assert Path("k.cl").read_bytes() == saved(f"channel int c[2] {DEPTH(16)};")


@pytest.mark.parametrize(
    "declared",
    [
        "#define FIFO(name) channel int name\nFIFO(a); FIFO(b);",
        f"#define DEEP {DEPTH(2)}\nchannel int a DEEP; channel int b;",
        f"#define DEEP {DEPTH(2)}\nDEEP channel int a; channel int b;",
    ],
)
def test_what_a_macro_declares_is_named_and_left_alone(cli, declared):
    Path("k.cl").write_text(opencl(declared))
    (note,) = json.loads(cli("size", "k.cl", "--patch", "depths.patch", "--json", "-").out)["patch_notes"]
    assert "Not in the patch: a=16 (k.cl:5), as a macro" in note and not Path("depths.patch").read_text()


@pytest.mark.parametrize(
    "before, after",
    [
        ("S a, b; // both", "S a, b; // both\n#pragma HLS stream variable=a depth=16"),
        (
            "S a, b;\n#pragma HLS STREAM depth = ROOM + 1 variable=a",
            "S a, b;\n#pragma HLS STREAM depth = 16 variable=a",
        ),
        (
            "S a, b;\n#pragma HLS stream variable=a depth=4 // few",
            "S a, b;\n#pragma HLS stream variable=a depth=16 // few",
        ),
    ],
)
def test_cpp_gets_its_pragma(cli, before, after):
    Path("top.cpp").write_text(CPP.replace("DECLARED", before))
    patched(cli, "top.cpp", "--top", "top", "--depth", "b=2")
    assert Path("top.cpp").read_text() == CPP.replace("DECLARED", after)


@pytest.mark.parametrize(
    "name, text",
    [
        ("run.tcl", "add_files top.cpp\nset_top top\nset_directive_stream -depth {} -type fifo top a\n"),
        ("hls.cfg", "[hls]\nsyn.file=top.cpp\nsyn.top=top\nsyn.directive.stream=top a depth={}\n"),
    ],
)
def test_a_directive_gets_its_depth(cli, name, text):
    Path("top.cpp").write_text(CPP.replace("DECLARED", "S a, b;")), Path(name).write_text(text.format(4))
    patched(cli, name, "--depth", "b=2")
    assert Path(name).read_text() == text.format(16)


@pytest.mark.parametrize(
    "before, after",
    [
        (
            'a, b = d.channel("a", ss.u8), d.channel("b", ss.u8)',
            'a, b = d.channel("a", ss.u8, depth=16), d.channel("b", ss.u8)',
        ),
        ('a, b = d.channels("c", ss.u8, 2, room + 1)', 'a, b = d.channels("c", ss.u8, 2, 16)'),
        (
            'a, b = (d.channel(n, ss.u8, depth=room) for n in "ab")',
            'a, b = (d.channel(n, ss.u8, depth=16) for n in "ab")',
        ),
    ],
)
def test_python_gets_its_argument(cli, before, after):
    Path("mine.py").write_text(PYTHON.replace("DECLARED", before), encoding="utf-8")
    patched(cli, "mine.py")
    assert Path("mine.py").read_text(encoding="utf-8") == PYTHON.replace("DECLARED", after)


def test_a_design_that_finishes_too_slowly_fails_only_the_goal_rate(cli):
    design = "store_and_forward", "-D", "ROOM=49", "--verify"
    assert cli("size", *design).status == 0
    done = cli("size", *design, "--goal", "rate", "--json", "-")
    assert done.status == 1 and json.loads(done.out)["too_short"] == ["payload"] and '"verdict"' not in done.out
    done = cli("size", "store_and_forward", "-D", "ROOM=2", "--verify", "--json", "-")
    assert (done.status, json.loads(done.out)["verdict"]) == (1, "deadlock")


def test_a_patch_never_replaces_the_source(cli):
    Path("k.cl").write_text(text := opencl("channel int a, b;"))
    assert cli("size", "k.cl", "--patch", "k.cl").status == 2 and Path("k.cl").read_text() == text
