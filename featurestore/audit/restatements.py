"""Facts and outcomes are assumed to be written once. A later extract can show that they were not."""

import datetime as dt
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import duckdb

from featurestore.audit.report import Notice
from featurestore.engine.compiled import CompiledDataset, CompiledSource
from featurestore.engine.sources import Sources
from featurestore.errors import Error, listed
from featurestore.snapshots.knowledge import known_by
from featurestore.snapshots.snapshot import Snapshot
from featurestore.storage.files import StateFolder


def restatements(state: StateFolder, dataset: CompiledDataset, sources: Sources) -> Iterator[Notice]:
    """Each source is held against the latest snapshot that read another extract of it."""
    manifests = _manifests(state, dataset.name)
    for source in (source for source in dataset.lineage() if isinstance(source, CompiledSource)):
        earlier = next((manifest for manifest in manifests if _read_another_extract(manifest, source)), None)
        if earlier is None:
            continue
        day = earlier["calendar"]["data_through"]
        then, now = earlier["knowledge"][source.name], known_by(source, dt.date.fromisoformat(day), sources)
        if then["rows"] != now["rows"]:
            change = f"it had {then['rows']:,} rows by then, and now has {now['rows']:,}"
        elif columns := [name for name, digest in now["columns"].items() if then["columns"].get(name) != digest]:
            change = f"the values of {listed(columns)} differ"
        else:
            continue
        message = f"What snapshot {earlier['id']} knew of `{source.name}` through {day} was restated: {change}."
        help = (
            "If rows are loaded late, declare `known_at`. If values are overwritten, keep versions, with "
            "`revised=True`."
        )
        yield Notice("restated", "warning", source.name, source.path, message, help)


def _manifests(state: StateFolder, dataset: str) -> list[dict[str, Any]]:
    manifests = []
    for folder in state.snapshots.glob("*"):
        with suppress(Error):  # A damaged snapshot has nothing to compare with.
            manifests.append(Snapshot.open(folder).manifest)
    own = (manifest for manifest in manifests if manifest["dataset"] == dataset)
    return sorted(own, key=lambda manifest: manifest["created_at"], reverse=True)


def _read_another_extract(manifest: dict[str, Any], source: CompiledSource) -> bool:
    return (
        source.name in manifest["knowledge"]
        and manifest["versions"]["duckdb"] == duckdb.__version__
        and manifest["definitions"][source.name]["hash"] == source.definition_hash
        and any(manifest["inputs"].get(table.label) != table.digest for table in source.inputs.values())
    )
