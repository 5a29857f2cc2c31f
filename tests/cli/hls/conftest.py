import textwrap
from pathlib import Path

import numpy as np
import pytest

HEADERS = "#include <ap_fixed.h>\n#include <ap_utils.h>\n#include <hls_stream.h>\nusing S = hls::stream<int>;"
"""They take four lines, so a text that starts with a line break starts on line 5."""


@pytest.fixture
def cpp(cli):
    def write(text, name="top.cpp"):
        Path(name).write_text(HEADERS + textwrap.dedent(text))
        return name

    return write


@pytest.fixture
def run_top(cpp, run_json):
    """Runs the function `top`. The result also has `data`, and the IIs of all pipelines."""

    def call(text, *argv, **arguments):
        given = [word for name, value in arguments.items() for word in ("--arg", f"{name}={value}")]
        result = run_json(cpp(text), "--top", "top", "--save", "saved", *given, *argv)
        data = {path.stem: np.load(path, allow_pickle=True).tolist() for path in Path("saved").glob("*.npy")}
        iis = {each["line"]: each["ii"] for kernel in result.get("kernels", ()) for each in kernel["pipelines"]}
        return result | {"data": data, "iis": iis, "codes": [each["code"] for each in result.get("warnings", ())]}

    return call
