"""Has hls4ml write a residual network of 23 layers, with a test bench of several frames."""

from pathlib import Path
from typing import Any

import numpy as np

_BLOCKS, _SIDE, _FILTERS, _FRAMES = 5, 16, 4, 4


def _convolution(name: str, source: str, rng: np.random.Generator) -> dict[str, Any]:
    layer: dict[str, Any] = {"class_name": "Conv2D", "name": name, "inputs": [source], "data_format": "channels_last"}
    for axis in ("height", "width"):
        layer |= {f"in_{axis}": _SIDE, f"out_{axis}": _SIDE, f"filt_{axis}": 3, f"stride_{axis}": 1}
    layer |= {f"pad_{edge}": 1 for edge in ("top", "bottom", "left", "right")}
    weights = rng.normal(0, 0.1, (3, 3, _FILTERS, _FILTERS))
    return layer | {"n_chan": _FILTERS, "n_filt": _FILTERS, "weight_data": weights, "bias_data": np.zeros(_FILTERS)}


def _layers(rng: np.random.Generator) -> list[dict[str, Any]]:
    layers: list[dict[str, Any]] = [{"class_name": "Input", "name": "image", "input_shape": [_SIDE, _SIDE, _FILTERS]}]

    def convolve(name: str) -> None:
        layers.append(_convolution(name, layers[-1]["name"], rng))

    def rectify(name: str) -> None:
        layers.append({"class_name": "Activation", "name": name, "inputs": [layers[-1]["name"]], "activation": "relu"})

    convolve("stem")
    rectify("stem_relu")
    for block in range(_BLOCKS):
        skipped = layers[-1]["name"]
        convolve(f"inner{block}")
        rectify(f"relu{block}")
        convolve(f"outer{block}")
        layers.append({"class_name": "Merge", "name": f"sum{block}", "inputs": [skipped, f"outer{block}"], "op": "add"})
    convolve("head")
    return layers


def write(folder: Path) -> Path:
    """Gives the project, which lies in `folder`."""
    from hls4ml.model import ModelGraph

    rng, inputs, outputs = np.random.default_rng(0), folder / "inputs.dat", folder / "outputs.dat"
    frames = rng.normal(0, 1, (_FRAMES, _SIDE * _SIDE * _FILTERS))
    np.savetxt(inputs, frames)
    np.savetxt(outputs, np.zeros_like(frames))
    config = {
        "OutputDir": str(folder / "resnet"),
        "ProjectName": "resnet",
        "Backend": "Vitis",
        "IOType": "io_stream",
        "Part": "xcvu13p-flga2577-2-e",
        "ClockPeriod": 5,
        "InputData": str(inputs),
        "OutputPredictions": str(outputs),
        "HLSConfig": {"Model": {"Precision": "ap_fixed<16,6>", "ReuseFactor": 1, "Strategy": "Latency"}},
        "WriterConfig": {"Namespace": None, "WriteWeightsTxt": True},
    }
    ModelGraph.from_layer_list(config, _layers(rng)).write()
    return folder / "resnet"
