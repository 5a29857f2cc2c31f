"""Build products, kept under a hash of all that they were made from."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

import filelock
import platformdirs

from stallscope.design.errors import StallscopeError


def cache_folder(kind: str) -> Path:
    """The cache's folder for one kind of thing, created if need be."""
    root = os.environ.get("STALLSCOPE_CACHE") or platformdirs.user_cache_dir("stallscope")
    folder = Path(root).absolute() / kind
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unusable(folder, error) from None
    return folder


def cached(kind: str, inputs: Iterable[str | bytes], build: Callable[[Path], None]) -> Path:
    """The folder that `build` filled for these inputs, now or earlier.

    `build` gets an empty folder that is renamed afterwards, so its products must not depend on where they lie. If it
    fails or is killed, nothing is cached, and the folder stays for inspection until the next try. Of several processes
    that want the same entry, one builds and the others wait.
    """
    entry = cache_folder(kind) / _digest(inputs)
    if entry.is_dir():
        return entry
    lock = filelock.FileLock(entry.with_suffix(".lock"))
    try:
        lock.acquire()
    except OSError as error:
        raise _unusable(entry.parent, error) from None
    try:
        if not entry.is_dir():
            for abandoned in entry.parent.glob(f"{entry.name}.build-*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            # A killed builder's compiler may still be writing, so its folder's name is not used again.
            aside = entry.with_suffix(f".build-{os.urandom(4).hex()}")
            aside.mkdir()
            build(aside)
            aside.rename(entry)
    finally:
        lock.release()
    return entry


def _digest(inputs: Iterable[str | bytes]) -> str:
    digest = hashlib.sha256()
    for item in inputs:
        data = item.encode(errors="surrogateescape") if isinstance(item, str) else item
        digest.update(len(data).to_bytes(8, "little"))
        digest.update(data)
    return digest.hexdigest()[:32]


def _unusable(folder: Path, error: OSError) -> StallscopeError:
    return StallscopeError(
        f"cannot write to the build cache at {folder} ({error.strerror}); set STALLSCOPE_CACHE to another folder"
    )
