"""A program that reads a question about a Verilog module as JSON, and prints slang's answer.

It has a process of its own, since slang's bindings print pages of leak reports when a host process exits without a last
garbage collection. It imports nothing of Stallscope's, so that it starts quickly.

Slang is stricter than simulators are. So only what leaves the module or its ports in doubt counts as a problem, and the
rest is left to the tool that builds it.
"""

import json
import os
import re
import sys
from typing import Any

import pyslang
from pyslang import Diags, ast, syntax

_PROBE = "stallscope_probe"
_LIST_IT = "add the file that defines it"
_REMEDIES = {
    Diags.UnknownModule: _LIST_IT,
    Diags.UnknownPackage: f"{_LIST_IT}, ahead of those that use it",
    Diags.UnknownClassOrPackage: f"{_LIST_IT}, ahead of those that use it",
    Diags.DuplicateDefinition: "the blocks of a design share their modules, so rename one, or give both the same file "
    "and the same defines",
    Diags.CouldNotOpenIncludeFile: "give its folder in include=[...]",
    Diags.UnknownDirective: "give it in defines={...}, or list the file that defines it first",
    Diags.ErrorTask: "check the parameters",
    Diags.FatalTask: "check the parameters",
    Diags.ParamHasNoValue: "give it in parameters={...}",
}
_AS_2005 = '`begin_keywords "1364-2005"\n{}\n`end_keywords\n'
_WORD = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|\\\S+|(?P<word>[\w$`]+)', re.DOTALL)


def answer(earlier: str, files: list[tuple[str, bool]], module: str, overrides: str) -> dict[str, Any]:
    """Each of the `files` is a text, and whether its name says SystemVerilog. The answer ends at the first problem."""
    found: dict[str, Any] = {"files": [_in_its_language(*each) for each in files]}
    tree = _parsed(earlier + "".join(text for text, _ in found["files"]))
    if errors := [each for each in tree.diagnostics if each.isError()]:
        return found | _problem(errors[0], tree)
    options = ast.CompilationOptions()
    options.topModules = {_PROBE}
    options.flags = ast.CompilationFlags.AllowUseBeforeDeclare | ast.CompilationFlags.RelaxEnumConversions
    compilation: Any = ast.Compilation(pyslang.Bag([options]))
    compilation.addSyntaxTree(tree)
    definitions = compilation.getDefinitions()
    found["modules"] = [each.name for each in definitions if each.definitionKind == ast.DefinitionKind.Module]
    if module not in found["modules"]:
        return found
    probe = f"module {_PROBE}; \\{module} #({overrides}) block(); endmodule"
    compilation.addSyntaxTree(syntax.SyntaxTree.fromText(probe, tree.sourceManager))
    body = compilation.getRoot().topInstances[0].body.find("block").body
    found["parameters"] = [each.name for each in body.parameters if not each.isLocalParam]
    diagnostics = list(compilation.getAllDiagnostics())
    errors = [each for each in diagnostics if each.code in _REMEDIES]
    if any(isinstance(port, ast.PortSymbol) and port.type.isError for port in body.portList):
        errors += [each for each in diagnostics if each.isError()]
    return found | (_problem(errors[0], tree) if errors else {"ports": [_port(each) for each in body.portList]})


def _in_its_language(text: str, is_named_sv: bool) -> tuple[str, bool]:
    """A file of Verilog-2005 may use SystemVerilog's keywords as names, and one of SystemVerilog may end in .v."""
    if is_named_sv:
        return text, True
    if _parses(text):
        return text, not _parses(_AS_2005.format(text))
    if not _parses(_AS_2005.format(text)):
        return text, False
    # Yosys lacks `begin_keywords. An escaped name is the same name, and no tool takes it for a keyword.
    declarations = {each["word"]: f"module m; wire {each['word']}; endmodule" for each in _WORD.finditer(text)}
    names = {word for word, each in declarations.items() if not _parses(each) and _parses(_AS_2005.format(each))}
    return _WORD.sub(lambda each: f"\\{each[0]} " if each["word"] in names else each[0], text), False


def _parses(text: str) -> bool:
    tree = _parsed(text)
    return not any(each.isError() for each in tree.diagnostics)


def _parsed(text: str) -> Any:
    return syntax.SyntaxTree.fromFileInMemory(text, pyslang.SourceManager())


def _port(port: Any) -> tuple[str, int | None, bool]:
    """Its name, its width if it is a plain one, and whether it is an input."""
    directions = (ast.ArgumentDirection.In, ast.ArgumentDirection.Out)
    if isinstance(port, ast.PortSymbol) and port.type.isIntegral and port.direction in directions:
        return port.name, port.type.bitWidth, port.direction == ast.ArgumentDirection.In
    return port.name, None, False


def _problem(diagnostic: Any, tree: Any) -> dict[str, Any]:
    sources, place = tree.sourceManager, diagnostic.location
    text = pyslang.DiagnosticEngine(sources).formatMessage(diagnostic)
    message = f"{text}; {_REMEDIES.get(diagnostic.code, 'correct that line')}"
    return {"problem": (os.path.basename(sources.getFileName(place)), sources.getLineNumber(place), message)}


if __name__ == "__main__":
    json.dump(answer(**json.load(sys.stdin)), sys.stdout)
