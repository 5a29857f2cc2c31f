"""Finds the ports that a Verilog module has with given parameters."""

import hashlib
import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from stallscope.design.blocks import Port, Setting, SourceFile, VerilogModule, verilog_literal
from stallscope.design.errors import StallscopeError
from stallscope.design.spelling import no_such


def elaborated(
    module: str,
    parameters: Mapping[str, Setting],
    texts: Mapping[Path, str],
    paths: Mapping[str, Path],
    earlier: Sequence[SourceFile],
    *,
    is_guess: bool = False,
) -> VerilogModule:
    """`paths` go by their labels. Every tool reads the `earlier` blocks' files and these `texts` as one text.

    If the name `is_guess` and no module has it, the only module of these `texts` is taken.
    """
    digests = {path: hashlib.sha256(text.encode(errors="replace")).hexdigest() for path, text in texts.items()}
    new = {path: text for path, text in texts.items() if all(digests[path] != each.digest for each in earlier)}
    question = {
        "earlier": "".join(each.text for each in earlier),
        "files": [(text, path.suffix.lower() == ".sv") for path, text in new.items()],
        "module": module,
        "overrides": ", ".join(f".{name}({verilog_literal(value)})" for name, value in parameters.items()),
    }
    found = _asked(json.dumps(question))
    if is_guess and module not in found.get("modules", [module]):
        module = _only_module(texts, found["modules"])
        found = _asked(json.dumps(question | {"module": module}))
    if module not in found.get("modules", [module]):
        raise StallscopeError(no_such("module", module, found["modules"]))
    for name in (name for name in parameters if name not in found.get("parameters", parameters)):
        raise StallscopeError(f"in module '{module}', {no_such('parameter', name, found['parameters'])}")
    if "problem" in found:
        label, line, message = found["problem"]
        raise StallscopeError(f"{paths[label]}:{line}: {message}" if label in paths else message)
    for name in (name for name, width, _ in found["ports"] if width is None):
        raise StallscopeError(
            f"port '{name}' of module '{module}' is an interface, an unpacked array or an inout: "
            "wrap the module in one that has plain inputs and outputs"
        )
    labels = {path: label for label, path in paths.items()}
    files = tuple(
        SourceFile(labels[path], text, is_system_verilog, digests[path], tuple(paths.items()))
        for path, (text, is_system_verilog) in zip(new, found["files"], strict=True)
    )
    return VerilogModule(module, tuple(parameters.items()), tuple(Port(*each) for each in found["ports"]), files)


def _only_module(texts: Mapping[Path, str], defined: Sequence[str]) -> str:
    """`defined` also has the modules of earlier blocks, so these files are read by themselves."""
    files = [(text, path.suffix.lower() == ".sv") for path, text in texts.items()]
    alone = _asked(json.dumps({"earlier": "", "files": files, "module": "", "overrides": ""}))
    modules, names = alone.get("modules", defined), ", ".join(path.name for path in texts)
    if not modules:
        raise StallscopeError(f"there is no module in {names}: add the file that defines it")
    if len(modules) > 1:
        raise StallscopeError(
            f"there are several modules in {names} ({', '.join(modules)}): "
            f'say which is the block, as in module="{modules[0]}"'
        )
    return str(modules[0])


@lru_cache(maxsize=32)
def _asked(question: str) -> Any:
    command = [sys.executable, "-P", str(Path(__file__).with_name("slang_process.py"))]
    done = subprocess.run(command, input=question, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        reason = (done.stderr.strip().splitlines() or [f"status {done.returncode}"])[-1]
        raise StallscopeError(f"pyslang failed to read the Verilog ({reason}); check that it is installed")
    return json.loads(done.stdout)
