"""Carries a design's Python source to a machine that does not share this one's files."""

import ast
import importlib.machinery
import importlib.util
import linecache
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

_PYTHON = importlib.machinery.SourceFileLoader, [".py"]


@dataclass(frozen=True)
class Sources:
    """Once installed, it is also the finder and loader of its modules."""

    texts: Mapping[str, str]
    """By path. Paths stay as they are here, so that positions in results mean something to the user."""
    modules: Mapping[str, str]
    """The path of each. A package without `__init__.py` has that of its folder."""

    def install(self) -> None:
        for path, text in self.texts.items():
            linecache.cache[path] = len(text), None, text.splitlines(keepends=True), path
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> importlib.machinery.ModuleSpec | None:
        if (origin := self.modules.get(name)) is None:
            return None
        is_package = origin not in self.texts or Path(origin).name == "__init__.py"
        spec = importlib.machinery.ModuleSpec(name, self, origin=origin, is_package=is_package)  # type: ignore[arg-type]
        spec.has_location = origin in self.texts
        return spec

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        path = self.modules[module.__name__]
        exec(compile(self.texts.get(path, ""), path, "exec", dont_inherit=True), vars(module))


def sources_of(file: str, module: str | None) -> Sources:
    """The file, which is `module` if it can be imported, and all that it imports that is not installed."""
    texts, modules = {file: "".join(linecache.getlines(file))}, {}
    pending = [*_imports(texts[file], (module or "").rpartition(".")[0]), *_with_parents(module or "")]
    seen = set()
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        if path := _own_path(name):
            modules[name] = path
            if path.endswith(".py"):
                texts[path] = "".join(linecache.getlines(path))
                package = name if Path(path).name == "__init__.py" else name.rpartition(".")[0]
                pending += _imports(texts[path], package)
    return Sources(texts, modules)


def _imports(text: str, package: str) -> Iterator[str]:
    """Every name that may be a module. Imports inside functions count, since they run on the worker."""
    try:
        tree = ast.parse(text)
    except SyntaxError:
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (name for alias in node.names for name in _with_parents(alias.name))
        elif isinstance(node, ast.ImportFrom) and node.level <= package.count(".") + bool(package):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (name for alias in node.names for name in _with_parents(f"{base}.{alias.name}"))


def _with_parents(name: str) -> list[str]:
    parts = name.split(".") if name else []
    return [".".join(parts[:length]) for length in range(1, len(parts) + 1)]


def _own_path(name: str) -> str | None:
    """Without importing anything."""
    parts = name.split(".")
    if parts[0] in (*sys.stdlib_module_names, "stallscope", "stallscope_sim", "__main__", "__design__"):
        return None
    folders, path = list(sys.path), None
    for part in parts:
        specs = [
            spec for folder in folders if (spec := importlib.machinery.FileFinder(folder, _PYTHON).find_spec(part))
        ]
        if not specs:
            return None
        spec = next((spec for spec in specs if spec.origin), specs[0])
        folders = list(spec.submodule_search_locations or ())
        path = spec.origin or folders[0]
    libraries = [sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")]
    if path is None or any(Path(path).is_relative_to(folder) for folder in libraries) or "site-packages" in path:
        return None
    return path
