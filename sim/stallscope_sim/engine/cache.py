"""Build products, kept under a hash of all that they were made from."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from stallscope.design.errors import StallscopeError

_MOST_KEPT_BYTES = 256 << 20
_CHECKSUM_BYTES = 32


def cache_folder(kind: str) -> Path:
    """The cache's folder for one kind of thing, created if need be."""
    if not (root := os.environ.get("STALLSCOPE_CACHE")):
        import platformdirs

        root = platformdirs.user_cache_dir("stallscope")
    folder = Path(root).absolute() / kind
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unusable(folder, error) from None
    return folder


def cached(kind: str, inputs: Iterable[str | bytes], build: Callable[[Path], object]) -> Path:
    """The folder that `build` filled for these inputs, now or earlier.

    `build` puts files in an empty folder that is renamed afterwards, so they must not depend on where they lie. If it
    fails or is killed, nothing is cached, and the folder stays for inspection until the next try. Of several processes
    that want the same entry, one builds and the others wait. An entry that has been damaged is built again.
    """
    import filelock  # Slow to import, and the model does without.

    entry = cache_folder(kind) / _digest(inputs)
    if _is_intact(entry):
        return entry
    lock = filelock.FileLock(entry.with_suffix(".lock"))
    try:
        lock.acquire()
    except OSError as error:
        raise _unusable(entry.parent, error) from None
    try:
        if not _is_intact(entry):
            for stale in (entry, entry.with_suffix(".sum"), *entry.parent.glob(f"{entry.name}.build-*")):
                shutil.rmtree(stale, ignore_errors=True)
                with suppress(OSError):
                    stale.unlink()
            # A killed builder's compiler may still be writing, so its folder's name is not used again.
            aside = entry.with_suffix(f".build-{os.urandom(4).hex()}")
            aside.mkdir()
            build(aside)
            try:
                entry.with_suffix(".sum").write_bytes(_checksum(aside))
                aside.rename(entry)
            except OSError as error:
                raise _unusable(entry.parent, error) from None
    finally:
        lock.release()
    return entry


def _is_intact(entry: Path) -> bool:
    try:
        return entry.with_suffix(".sum").read_bytes() == _checksum(entry)
    except OSError:
        return False


def _checksum(folder: Path) -> bytes:
    """Of its files' names and contents, and of which may be run."""
    files = ((path.name, str(os.access(path, os.X_OK)), path.read_bytes()) for path in sorted(folder.iterdir()))
    return _digest(item for file in files for item in file).encode()


class Kept:
    """One cached file, for bytes that are quick to make. Unlike `cached`, it takes no lock and ignores disk errors.

    A writer renames a whole file into place, and a checksum detects a file that a crash has cut short.
    """

    def __init__(self, kind: str, inputs: Iterable[str | bytes]) -> None:
        self._kind, self._name = kind, _digest(inputs)

    def read(self) -> bytes | None:
        try:
            path = cache_folder(self._kind) / self._name
            stored = path.read_bytes()
        except (OSError, StallscopeError):
            return None
        with suppress(OSError):
            path.touch()
        checksum, data = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        return data if checksum == hashlib.sha256(data).digest() else None

    def write(self, data: bytes) -> bytes:
        """Returns the data."""
        with suppress(OSError, StallscopeError):
            folder = cache_folder(self._kind)
            aside = folder / f"{self._name}.{os.urandom(4).hex()}"
            aside.write_bytes(hashlib.sha256(data).digest() + data)
            aside.replace(folder / self._name)
            # Looking at every file is slow, so about one write in sixteen does.
            if self._name.startswith("0"):
                _prune(folder)
        return data


def _prune(folder: Path) -> None:
    """Deletes the least recently used files beyond the size limit, which in time include those of killed writers."""
    total = 0
    for status, path in sorted(((path.stat(), path) for path in folder.iterdir()), key=lambda each: -each[0].st_mtime):
        total += status.st_size
        if total > _MOST_KEPT_BYTES:
            path.unlink(missing_ok=True)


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
