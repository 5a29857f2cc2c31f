"""`stallscope examples`: lists the shipped examples, or copies one out to be edited."""

import argparse
import ast
import os
import re
import shlex
import shutil
import textwrap
from pathlib import Path

from stallscope.design.errors import StallscopeError
from stallscope.design.spelling import no_such

from . import outputs
from .example_files import shipped_examples
from .status import SUCCESS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "List the examples, or copy one out with the files that it needs. No file is ever overwritten. "
        "An example also runs by its name, with no copy: stallscope run link"
    )
    parser.epilog = "Exit status: 0 done, 2 bad input, or a different file of that name is in the way."
    parser.add_argument("name", nargs="?", metavar="NAME", help="the example to copy; without one, list them all")
    parser.add_argument("-o", dest="folder", metavar="DIR", help="copy into this folder, not the current one")
    parser.set_defaults(execute=execute)


def execute(arguments: argparse.Namespace) -> int:
    examples = shipped_examples()
    if arguments.name is not None:
        name = arguments.name.removesuffix(".py")
        if name not in examples:
            raise StallscopeError(no_such("example", name, examples))
        lines = _copy(examples[name], Path(arguments.folder or "."))
    elif arguments.folder is not None:
        raise StallscopeError("-o needs an example to copy: name one, as in `stallscope examples link -o DIR`")
    else:
        lines = _listing(examples)
    outputs.write_lines(lines)
    return SUCCESS


def _listing(examples: dict[str, Path]) -> list[str]:
    indent = max(map(len, examples)) + 2
    width = max(shutil.get_terminal_size((200, 0)).columns, indent + 40)
    entries = [
        textwrap.fill(_summary(path), width, initial_indent=name.ljust(indent), subsequent_indent=" " * indent)
        for name, path in examples.items()
    ]
    return [*entries, "", "Run one with `stallscope run NAME`, or copy it here with `stallscope examples NAME`."]


def _summary(example: Path) -> str:
    if example.suffix != ".py":
        return example.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
    return (ast.get_docstring(ast.parse(example.read_bytes())) or "").partition("\n")[0]


def _copy(example: Path, folder: Path) -> list[str]:
    """An example's files are those that share its stem."""
    texts = {folder / path.name: _text_of_copy(path) for path in sorted(example.parent.glob(f"{example.stem}.*"))}
    missing = [path for path in texts if not os.path.lexists(path)]
    for path, text in texts.items():
        if path not in missing and not _holds(path, text):
            raise StallscopeError(f"{path} exists and is not the example's; move it away, or choose a folder with -o")
    _create(folder, {path: texts[path] for path in missing})
    run = shlex.join(["stallscope", "run", str(folder / example.name)])
    written = [f"Wrote {path}" if path in missing else f"{path} is already there" for path in texts]
    return [*written, f"Next: {run}", *_with_host_program(folder / example.name, texts)]


def _with_host_program(example: Path, texts: dict[Path, bytes]) -> list[str]:
    """The source of a host program starts with the commands that build and run it."""
    source = example.with_suffix(".c")
    commands = re.findall(r"^//\s+((?:cc|stallscope) .*)", texts.get(source, b"").decode(), re.MULTILINE)
    if not commands:
        return []
    commands = [re.sub(r"(  +)", r"\1# ", each, count=1) for each in commands]
    move = [shlex.join(["cd", str(example.parent)])] if example.parent != Path() else []
    return ["Or in OpenCL, with its host program:", *(f"  {each}" for each in (*move, *commands))]


def _text_of_copy(path: Path) -> bytes:
    """Changes `stallscope run NAME` to `NAME.py`. Otherwise that command would run the original, and ignore edits."""
    text = path.read_text(encoding="utf-8")
    return re.sub(rf"(stallscope \w+ {re.escape(path.stem)})(?=\s)", r"\1.py", text).encode()


def _holds(path: Path, text: bytes) -> bool:
    try:
        return path.is_file() and path.read_bytes() == text
    except OSError:
        return False


def _create(folder: Path, texts: dict[Path, bytes]) -> None:
    """All of the files or none."""
    created = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, text in texts.items():
            with path.open("xb") as file:
                created.append(path)
                file.write(text)
        created.clear()
    except OSError as error:
        raise StallscopeError(f"cannot write into {folder}: {error.strerror}; choose another folder with -o") from error
    finally:
        for path in created:
            path.unlink()
