"""The project's state folder, and writing to it so that a reader sees all of a file or none."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from featurestore.errors import Error


@dataclass(frozen=True)
class StateFolder:
    project: Path

    @property
    def root(self) -> Path:
        return self.project / ".featurestore"

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    @property
    def snapshots(self) -> Path:
        return self.root / "snapshots"

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    @property
    def registry(self) -> Path:
        return self.root / "registry.sqlite"

    def scratch_path(self) -> Path:
        """A path that no one else uses, on the same disk as the state."""
        return self.root / "scratch" / uuid.uuid4().hex

    def make(self, folder: Path) -> Path:
        """Create a folder within the state, which git is told to leave alone."""
        folder.mkdir(parents=True, exist_ok=True)
        if not (ignore := self.root / ".gitignore").exists():
            ignore.write_text("*\n")
        return folder


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if all goes well."""
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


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
