"""Writes output files whole or not at all. The path - stands for standard output."""

import errno
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from stallscope.design.errors import StallscopeError


def try_file(path: str) -> None:
    """Raises the error that writing this file would, and changes nothing."""
    if path != "-" and not _is_stream(path):
        with _explained(path), _scratch_folder(_replaceable(path).parent):
            pass


def try_folder(path: str) -> None:
    """Raises the error that creating this folder, or writing into it, would."""
    nearest = next(folder for folder in (Path(path), *Path(path).parents) if os.path.lexists(folder))
    with _explained(path), _scratch_folder(nearest):
        pass


def write_each(writers: Mapping[str | None, Callable[[str], None]]) -> bool:
    """Calls each writer with its path, skipping the path None. Returns False if Ctrl-C left some unwritten."""
    pending = [path for path in writers if path]
    try:
        while pending:
            writers[pending[0]](pending[0])
            del pending[0]
    except KeyboardInterrupt:
        names = ", ".join("standard output" if path == "-" else path for path in pending)
        print(f"stallscope: interrupted before writing {names}", file=sys.stderr)
        return False
    return True


def write_text(path: str, pieces: Iterable[str]) -> None:
    if path == "-":
        with tolerating_closed_pipe():
            sys.stdout.writelines(pieces)
        return
    # A path or a parameter that is not UTF-8 comes with surrogates.
    with _explained(path), staged(path) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(pieces)


def write_lines(lines: Iterable[str]) -> None:
    write_text("-", (f"{line}\n" for line in lines))


def write_files(folder: str, texts: Mapping[str, str]) -> None:
    """Writes each text under its file name."""
    with _staged_together(folder, texts) as drafts:
        for draft, text in zip(drafts, texts.values(), strict=True):
            draft.write_text(text, encoding="utf-8", newline="\n")


def save_arrays(folder: str, arrays: Mapping[str, NDArray[Any]]) -> None:
    # A name from OpenCL's io("...") can hold anything, and must not lead out of the folder.
    names = [f"{quote(name, safe='[]', errors='surrogateescape')}.npy" for name in arrays]
    with _staged_together(folder, names) as drafts:
        for draft, array in zip(drafts, arrays.values(), strict=True):
            with draft.open("wb") as file:
                np.save(file, array)


@contextmanager
def staged(path: str) -> Iterator[Path]:
    """Gives a temporary path to write to, which replaces `path` if the block raises nothing."""
    if _is_stream(path):
        yield Path(path)
        return
    with _explained(path):
        target = _replaceable(path)
        scratch = _scratch_folder(target.parent)
    with scratch as folder:
        draft = Path(folder, target.name)
        yield draft
        with _explained(path):
            _sync(draft)
            with suppress(OSError):
                shutil.copymode(target, draft)
            draft.replace(target)


@contextmanager
def tolerating_closed_pipe() -> Iterator[None]:
    """A reader such as `head` may leave early, which must not change the exit status."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        # Python flushes once more at exit, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise StallscopeError(
                f"cannot write to standard output: {error.strerror}; redirect it elsewhere"
            ) from error


@contextmanager
def _staged_together(folder: str, names: Iterable[str]) -> Iterator[list[Path]]:
    """Like `staged` for several files, of which none is replaced until all are on disk."""
    paths = [os.path.join(folder, name) for name in names]
    with _explained(folder), ExitStack() as stack:
        os.makedirs(folder, exist_ok=True)
        if taken := next(filter(os.path.isdir, paths), None):
            raise StallscopeError(f"cannot write {taken}: it is a folder; move it away, or choose another folder")
        drafts = [stack.enter_context(staged(path)) for path in paths]
        yield drafts
        for draft in filter(Path.is_file, drafts):
            _sync(draft)


def _sync(draft: Path) -> None:
    """Some file systems report a full disk only now. The data must also reach the disk before the rename does."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())


def _is_stream(path: str) -> bool:
    """A device or a pipe is written to, never replaced."""
    return (os.path.exists(path) and not os.path.isfile(path)) or path.startswith(("/dev/std", "/dev/fd/"))


def _replaceable(path: str) -> Path:
    """The file behind any symbolic links. A rename would replace even a read-only one, so that is refused here."""
    with suppress(FileNotFoundError):
        os.stat(path)  # It fails on a loop of links, and on a name that is too long.
        if not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    return Path(os.path.realpath(path))


def _scratch_folder(parent: Path) -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix=".stallscope-", dir=parent)


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise StallscopeError(f"cannot write {path}: its folder does not exist; create that first") from error
    except OSError as error:
        raise StallscopeError(f"cannot write {path}: {error.strerror or error}; choose another path") from error
