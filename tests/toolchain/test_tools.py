import pytest

from stallscope import StallscopeError
from stallscope.toolchain import tools


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a program that prints one line on PATH, or into the checkout's tools. There are no others."""
    monkeypatch.setenv("PATH", str(tmp_path / "on path"))
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.setattr(tools, "CHECKOUT_TOOLS", tmp_path / "checkout")

    def install(folder, name, line):
        path = tmp_path / folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\necho '{line}'\n")
        path.chmod(0o755)
        return path

    return install


def test_path_comes_first_unless_it_is_too_old(install):
    old = install("on path", "verilator", "Verilator 5.006 2023-01-22")
    new = install("checkout", "verilator", "Verilator 5.052 2026-09-05")
    assert tools.find_verilator().path == old
    assert tools.find_verilator("5.036") == tools.Tool(new, "Verilator 5.052 2026-09-05")


def test_a_missing_or_old_tool_gets_one_line_on_how_to_install_it(install):
    with pytest.raises(StallscopeError, match=r"^Icarus Verilog 11.0 .* none was found; .*conda-forge iverilog`$"):
        tools.find_icarus()
    install("on path", "iverilog", "Icarus Verilog version 9.7 (stable)")
    with pytest.raises(StallscopeError, match=r"on path/iverilog is 9\.7;"):
        tools.find_icarus()


def test_the_compiler_is_cxx_then_the_systems_then_condas(install, monkeypatch):
    verilator = tools.Tool(install("checkout", "verilator", ""), "")
    with pytest.raises(StallscopeError, match="needs a C"):
        tools.find_compiler(verilator)
    for folder, name in (("checkout", "x86_64-conda-linux-gnu-c++"), ("on path", "g++")):
        path = install(folder, name, "g++ 12.2")
        assert tools.find_compiler(verilator).path == path
    monkeypatch.setenv("CXX", "mine")
    with pytest.raises(StallscopeError, match="CXX is set to 'mine'"):
        tools.find_compiler(verilator)
    path = install("on path", "mine", "clang 14.0")
    assert tools.find_compiler(verilator).path == path
