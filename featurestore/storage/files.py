"""The project's state folder, and writing so that a reader sees all of a file or none."""

import glob
import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
lazy import fcntl

from featurestore.errors import Error
from featurestore.storage.parallel import Once

_LOCK, _DRAFT = ".lock", ".draft"


class StateFolder:
    """As one run sees it. The run's scratch folder has a lock beside it, by which others tell it from debris."""

    def __init__(self, project: Path) -> None:
        self.project, self.root = project, project / ".featurestore"
        self.cache, self.snapshots, self.runs = (self.root / name for name in ("cache", "snapshots", "runs"))
        self.registry = self.root / "registry.sqlite"
        self.scratch_path = self.root / "scratch" / uuid.uuid4().hex
        self._lock: IO[bytes] | None = None
        self._once = Once()

    def make(self, folder: Path) -> Path:
        """Create a folder within the state, which git is told to leave alone."""
        folder.mkdir(parents=True, exist_ok=True)
        if not (ignore := self.root / ".gitignore").exists() and not ignore.is_symlink():
            ignore.write_text("*\n")
        return folder

    def scratch(self) -> Path:
        """A folder for this run alone, on the same disk as the state."""
        return self._once("scratch", self._claim)

    def _claim(self) -> Path:
        self.make(self.scratch_path.parent)
        self._lock = _hold(self.scratch_path.with_suffix(_LOCK))
        self.other_runs()
        return self.make(self.scratch_path)

    def other_runs(self) -> int:
        """How many are under way. What the dead ones left is cleared."""
        names = {path.stem for path in self.scratch_path.parent.glob("*")} - {self.scratch_path.name}
        folders = [self.scratch_path.with_name(name) for name in names if re.fullmatch("[0-9a-f]{32}", name)]
        dead = [folder for folder in folders if _remove_unless_held(folder.with_suffix(_LOCK))]
        for folder in dead:
            shutil.rmtree(folder, ignore_errors=True)
        return len(folders) - len(dead)

    def close(self) -> None:
        if self._lock:
            shutil.rmtree(self.scratch_path, ignore_errors=True)
            self._lock.close()
            self.scratch_path.with_suffix(_LOCK).unlink(missing_ok=True)

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """A path to write to, which takes the place of `path`, a file of the state, only if all goes well."""
        draft = self.scratch() / uuid.uuid4().hex
        yield draft
        self.make(path.parent)
        draft.replace(path)

    def publish(self, draft: Path, path: Path) -> None:
        """Move a folder whose files are on the disk into place, so that it outlives a loss of power too."""
        _flush_folder(draft)
        draft.rename(self.make(path.parent) / path.name)
        _flush_folder(path.parent)


def _hold(path: Path) -> IO[bytes]:
    """Create a file that no other run removes while it is open. Windows sees to that by itself."""
    while True:
        file = path.open("ab")
        if sys.platform == "win32":
            return file
        fcntl.flock(file, fcntl.LOCK_EX)
        if path.exists():  # It may have been taken for debris just before it was locked.
            return file
        file.close()


def _remove_unless_held(path: Path) -> bool:
    try:
        if sys.platform == "win32":
            path.unlink()
            return True
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            path.unlink()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return True


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """As `StateFolder.writing`, for a file of the user's. Its draft lies beside it, since the disk may be another."""
    prefix = f".{path.name[:100]}."
    for debris in path.parent.glob(f"{glob.escape(prefix)}{'[0-9a-f]' * 32}{_DRAFT}"):
        _remove_unless_held(debris)
    draft = path.with_name(f"{prefix}{uuid.uuid4().hex}{_DRAFT}")
    try:
        with _hold(draft) as lock:
            yield draft
            os.fsync(lock.fileno())
            if sys.platform == "win32":
                lock.close()
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _flush_folder(folder: Path) -> None:
    with suppress(OSError):  # Not every system can.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove_folder(folder: Path) -> int:
    """Returns the bytes freed."""
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    shutil.rmtree(folder, ignore_errors=True)
    return size


@contextmanager
def file_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        raise Error(f"{cause}. Check the path, its permissions and the free space on its disk.") from error
