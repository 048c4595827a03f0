"""Values that a snapshot holds anyway are cached as a link to it, and not written a second time."""

import json
from collections.abc import Collection
from pathlib import Path

import pyarrow as pa

from featurestore.engine.cache import ValueCache
from featurestore.engine.compiled import CompiledFeature
from featurestore.snapshots.publishing import sound_snapshot
from featurestore.snapshots.snapshot import Snapshot
from featurestore.storage.files import StateFolder


class LinkedCache(ValueCache):
    """For the rows of a whole snapshot, which is to hold the values of `features`."""

    def __init__(self, state: StateFolder, refresh: bool, features: Collection[CompiledFeature]) -> None:
        super().__init__(state, refresh)
        self._features = features
        self._held: dict[str, tuple[CompiledFeature, pa.Table]] = {}
        self._snapshots: dict[str, Snapshot | None] = {}

    def get(self, key: str, feature: CompiledFeature) -> pa.Table | None:
        try:
            id = "" if self.refresh else str(json.loads(self._link(key).read_bytes())["snapshot"])
        except OSError, ValueError, LookupError, TypeError:
            id = ""
        if id.isalnum() and id not in self._snapshots:
            self._snapshots[id] = sound_snapshot(self.state.snapshots / id)
        snapshot = self._snapshots.get(id)
        if snapshot is None or snapshot.manifest["cache_keys"].get(feature.name) != key:
            return super().get(key, feature)
        return snapshot.unchecked_columns(feature.columns).rename_columns(feature.values.names)

    def put(self, key: str, feature: CompiledFeature, values: pa.Table) -> None:
        survives_parquet = not any(
            pa.types.is_nested(type) or pa.types.is_interval(type) for type in values.schema.types
        )
        if feature in self._features and survives_parquet:
            self._held[key] = feature, values
        else:
            super().put(key, feature, values)

    @property
    def keys(self) -> dict[str, str]:
        """For the manifest, which vouches for each link to it."""
        return {feature.name: key for key, (feature, _) in self._held.items()}

    def close(self, snapshot: Snapshot | None) -> None:
        """Without a snapshot the values are written out after all, so that a failed build does not lose its work."""
        for key, (feature, values) in self._held.items():
            if snapshot is None or snapshot.manifest["cache_keys"].get(feature.name) != key:
                super().put(key, feature, values)
                continue
            with self.state.writing(self._link(key)) as draft:
                draft.write_text(json.dumps({"snapshot": snapshot.id}), encoding="utf-8")

    def _link(self, key: str) -> Path:
        return self.state.cache / "values" / f"{key}.link"
