"""Check the store against its hashes, and free what nothing uses."""

import uuid
from dataclasses import dataclass
from pathlib import Path

from featurestore.errors import Error
from featurestore.registry.registry import Registry
from featurestore.snapshots.snapshot import MANIFEST, Snapshot
from featurestore.storage.digests import file_digest
from featurestore.storage.files import StateFolder, remove_folder
from featurestore.storage.parallel import in_parallel


@dataclass(frozen=True)
class Verification:
    snapshots: int
    runs: int
    faults: dict[str, str]
    """What is wrong with each file that is."""

    @property
    def passed(self) -> bool:
        return not self.faults


def verify(state: StateFolder, registry: Registry) -> Verification:
    recorded, runs = registry.snapshot_ids(), registry.run_files()
    faults: dict[Path, str] = {state.registry: fault} if (fault := registry.fault()) else {}
    hashes = {state.runs / folder / name: hash for folder, files in runs.items() for name, hash in files.items()}
    ids = {*recorded, *(path.name for path in state.snapshots.glob("[0-9a-f]*"))}
    for id in sorted(ids):
        try:
            manifest = Snapshot.open(state.snapshots / id).manifest
        except Error:
            faults[state.snapshots / id / MANIFEST] = "is missing, damaged or from a newer version"
        else:
            hashes |= {state.snapshots / id / part["file"]: part["hash"] for part in manifest["parts"]}
    found = in_parallel(lambda path: path.is_file() and file_digest(path), hashes)
    for (path, expected), hash in zip(hashes.items(), found, strict=True):
        faults |= {} if hash == expected else {path: "does not match its hash" if hash else "is missing"}
    return Verification(
        len(ids), len(runs), {path.relative_to(state.project).as_posix(): why for path, why in faults.items()}
    )


def clean(state: StateFolder, registry: Registry, snapshots: bool) -> int:
    """Returns the bytes freed. With `snapshots`, those go too that are neither current nor used by a run."""
    trash = state.scratch()
    with registry.transaction():
        if state.other_runs():
            raise Error(
                "Another featurestore is at work in this project. Nothing was removed. Run this when it is done."
            )
        unused = (
            [state.snapshots / id for id in registry.forget_unused_snapshots() if id.isalnum()] if snapshots else []
        )
    for path in filter(Path.exists, (state.cache, *unused)):
        path.rename(trash / uuid.uuid4().hex)
    return remove_folder(trash)
