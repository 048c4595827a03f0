"""The manifest: what a snapshot holds, and what it rests on."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import duckdb
import pyarrow as pa
import sqlglot._version

from featurestore.compiler.shapes import SPLIT
from featurestore.definitions.catalog import AS_OF, TIME_TYPES, fold
from featurestore.definitions.headers import FeatureHeader, LabelHeader
from featurestore.definitions.sql import quoted
from featurestore.engine.compiled import CompiledDataset, CompiledFeature, CompiledSource
from featurestore.inputs.column_types import TEXT_FORMAT
from featurestore.registry.registry import now
from featurestore.snapshots.labels import STATUSES
from featurestore.snapshots.snapshot import FORMAT
from featurestore.storage.database import Database
from featurestore.storage.digests import digest
from featurestore.version import __version__

Counted = list[tuple[Any, ...]]
_MANY_MISSING = 0.1


def snapshot_id(dataset: CompiledDataset) -> str:
    lineage = dataset.lineage()
    waivers = [(waiver.definition, waiver.rule, waiver.waived_because) for c in lineage for waiver in c.waivers]
    return digest(FORMAT, TEXT_FORMAT, __version__, [(c.name, c.fingerprint) for c in lineage], waivers)[:20]


def describe(dataset: CompiledDataset) -> dict[str, Any]:
    """All of the manifest that follows from the definitions."""
    header, lineage = dataset.header, dataset.lineage()
    sources = [compiled for compiled in lineage if isinstance(compiled, CompiledSource)]
    return {
        "format": FORMAT,
        "id": snapshot_id(dataset),
        "dataset": dataset.name,
        "created_at": now(),
        "columns": list(_columns(dataset)),
        "calendar": {
            "splits": {name: [str(day) for day in days] for name, days in header.calendar.items()},
            "data_through": header.data_through and str(header.data_through),
            "history": header.history,
            "group": list(header.group),
        },
        "labels": {label.name: _label(label) for label in dataset.labels},
        "periods": {name: [str(day) for day in days] for name, days in header.periods.items()},
        "subgroups": list(header.subgroups),
        "definitions": definitions_of(dataset),
        "inputs": {table.label: table.digest for table in dataset.all_inputs},
        "assumptions": [text for source in sources for text in source.assumptions],
        "obligations": list(dict.fromkeys(str(duty) for compiled in lineage for duty in compiled.obligations)),
        "waivers": [waiver.to_dict() for waiver in dict.fromkeys(w for compiled in lineage for w in compiled.waivers)],
        "versions": {
            "featurestore": __version__,
            "duckdb": duckdb.__version__,
            "pyarrow": pa.__version__,
            "sqlglot": sqlglot._version.version,
        },
    }


def definitions_of(dataset: CompiledDataset) -> dict[str, Any]:
    return {
        compiled.name: {
            "kind": compiled.header.kind,
            "path": compiled.path,
            "hash": compiled.definition_hash,
            "sql": compiled.sql,
            "reads": list(compiled.refs),
        }
        for compiled in dataset.lineage()
    }


def _label(label: CompiledFeature) -> dict[str, Any]:
    header = label.header
    assert isinstance(header, LabelHeader)
    return {
        "horizon": header.horizon and str(header.horizon),
        "matures_at": header.matures_at,
        "event_codes": header.event_codes if header.event else None,
    }


def _columns(dataset: CompiledDataset) -> Iterator[dict[str, Any]]:
    def column(name: str, role: str, definition: str, type: str = "", served: bool = True) -> dict[str, Any]:
        predictor = role in ("attribute", "feature") and type not in TIME_TYPES
        return {"name": name, "role": role, "definition": definition, "predictor": predictor, "served": served}

    spines = [compiled.header for compiled in dataset.lineage() if isinstance(compiled, CompiledFeature)]
    roles = dict.fromkeys(dataset.header.group, "group")
    roles |= {name: "entity" for header in spines for name in header.entity}
    roles |= dict.fromkeys(dataset.header.key, "key") | {AS_OF: "as_of"}
    for name, type in dataset.outputs.columns:
        yield column(name, roles.get(fold(name), "time" if type in TIME_TYPES else "attribute"), dataset.name, type)
    yield column(SPLIT, "split", dataset.name)
    for feature in dataset.features:
        served = all(needed.header.serving for needed in feature.lineage() if isinstance(needed.header, FeatureHeader))
        yield from (column(name, "feature", feature.name, type, served) for name, type in feature.values.columns)
    for label in dataset.labels:
        parts = ("label", "status", "days", "event") if label.is_time_to_event else ("label", "status")
        yield from (column(name, parts[place % len(parts)], label.name) for place, name in enumerate(label.columns))


def many_missing(manifest: dict[str, Any]) -> dict[str, str]:
    """A warning for each label that is NULL in many of the rows where it has matured."""
    warnings = {}
    for label in manifest["counts"][0]["labels"] if manifest["counts"] else ():
        missing, observed = (
            sum(c["labels"][label].get(s, 0) for c in manifest["counts"]) for s in ("missing", "observed")
        )
        if (share := missing / max(missing + observed, 1)) > _MANY_MISSING:
            warnings[label] = (
                f"`{label}` is NULL in {share:.0%} of its mature rows, and a model's figures hold only for the rest. "
                "If NULL means that it did not happen, use a LEFT JOIN and `coalesce`. If it is not yet known, let the "
                "label mature later."
            )
    return warnings


class Tally:
    """Counts rows by split and by each label's status, a part at a time."""

    def __init__(self, manifest: dict[str, Any]) -> None:
        self._splits = [*manifest["calendar"]["splits"], None]
        self._statuses = [column["name"] for column in manifest["columns"] if column["role"] == "status"]
        self._groups: Counted = []

    def of_part(self, database: Database, part: pa.Table) -> Counted:
        keys = quoted((SPLIT, *self._statuses))
        dates = f"min({AS_OF})::date::varchar, max({AS_OF})::date::varchar"
        return database.execute(f"select count(*), {dates}, {keys} from __part group by {keys}", __part=part)

    def merge(self, counted: Counted) -> None:
        self._groups += counted

    def counts(self) -> list[dict[str, Any]]:
        counts = [self._of(split) for split in self._splits]
        return [count for count in counts if count["rows"] or count["split"]]

    def _of(self, split: str | None) -> dict[str, Any]:
        groups, labels = [group for group in self._groups if group[3] == split], {}
        for place, name in enumerate(self._statuses, 4):
            rows: Counter[str] = Counter()
            for group in groups:
                rows[group[place]] += group[0]
            labels[name.removesuffix("__status")] = {status: rows[status] for status in STATUSES if rows[status]}
        return {
            "split": split,
            "rows": sum(group[0] for group in groups),
            "first": min((group[1] for group in groups), default=None),
            "last": max((group[2] for group in groups), default=None),
            "labels": labels,
        }
