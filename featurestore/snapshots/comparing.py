"""How two snapshots differ."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from featurestore.definitions.catalog import Schema
from featurestore.definitions.sql import quote, quoted
from featurestore.errors import Error
from featurestore.snapshots.snapshot import Snapshot
from featurestore.storage.database import Database, blamed_on


@dataclass(frozen=True)
class Difference:
    """The first three say of each name that differs whether it was `added`, `removed` or `changed`."""

    definitions: dict[str, str]
    inputs: dict[str, str]
    columns: dict[str, str]
    calendar: dict[str, list[Any]]
    """Each setting that differs, before and after."""
    matched_on: list[str]
    rows_added: int
    rows_removed: int
    rows_kept: int
    values_changed: dict[str, int]
    """By column, among the rows kept."""


def difference(database: Database, before: Snapshot, after: Snapshot) -> Difference:
    frames = {"__before": before.to_arrow(), "__after": after.to_arrow()}
    old, new = (database.describe(f"from {name}", **frames) for name in frames)
    keys, shared = _keys(before, after), [name for name in old.spellings.values() if name in new.spellings.values()]
    values = [name for name in shared if name not in keys]
    numbered = f"select *, {_copy_number(database, frames, keys, shared)} as __copy from"
    on = " and ".join(
        [*(f"({_compared(name, old, new, 'is not distinct from')})" for name in keys), "a.__copy = b.__copy"]
    )
    counts = ["a.__copy is null", "b.__copy is null", "a.__copy = b.__copy"]
    counts += [f"a.__copy = b.__copy and {_differs(name, old, new)}" for name in values]
    sql = f"select {', '.join(f'count(*) filter ({test})' for test in counts)}"
    with blamed_on(str(after.path)):
        added, removed, kept, *changed = database.execute(
            f"{sql} from ({numbered} __before) a full join ({numbered} __after) b on {on}", **frames
        )[0]
    first, second = before.manifest, after.manifest
    hashes = [{name: entry["hash"] for name, entry in manifest["definitions"].items()} for manifest in (first, second)]
    return Difference(
        definitions=_changes(*hashes),
        inputs=_changes(first["inputs"], second["inputs"]),
        columns=_changes(dict(old.columns), dict(new.columns)),
        calendar={
            name: [first["calendar"].get(name), second["calendar"].get(name)]
            for name in _changes(first["calendar"], second["calendar"])
        },
        matched_on=keys,
        rows_added=added,
        rows_removed=removed,
        rows_kept=kept,
        values_changed={name: count for name, count in zip(values, changed, strict=True) if count},
    )


def _copy_number(database: Database, frames: Mapping[str, pa.Table], keys: list[str], shared: list[str]) -> str:
    """Rows with one key are paired in the order of their values."""
    repeats = (f"select 1 from {name} group by {quoted(keys)} having count(*) > 1 limit 1" for name in frames)
    if not any(database.execute(sql, **frames) for sql in repeats):
        return "1"
    return f"row_number() over (partition by {quoted(keys)} order by {quoted(shared)})"


def _keys(before: Snapshot, after: Snapshot) -> list[str]:
    """The key and `as_of` or, if they have no key in common, the entities and `as_of`."""

    def with_role(*roles: str) -> list[str]:
        first, second = ([c["name"] for c in s.manifest["columns"] if c["role"] in roles] for s in (before, after))
        return [name for name in first if name in second]

    if not (as_of := with_role("as_of")):
        raise Error("The snapshots spell `as_of` differently, so their rows cannot be matched.")
    return [*(with_role("key") or with_role("key", "entity", "group")), *as_of]


def _differs(name: str, old: Schema, new: Schema) -> str:
    a, b, types = f"a.{quote(name)}", f"b.{quote(name)}", {dict(schema.columns)[name] for schema in (old, new)}
    if types <= {"FLOAT", "DOUBLE"}:
        close = f"isfinite({a} - {b}) and abs({a} - {b}) <= 1e-9 * greatest(abs({a}), abs({b}))"
        return f"({a} is distinct from {b}) and not coalesce({close}, false)"
    return f"({_compared(name, old, new, 'is distinct from')})"


def _compared(name: str, old: Schema, new: Schema, operator: str) -> str:
    """As text, if the column's type has changed."""
    cast = "::varchar" * (dict(old.columns)[name] != dict(new.columns)[name])
    return f"a.{quote(name)}{cast} {operator} b.{quote(name)}{cast}"


def _changes(before: Mapping[str, object], after: Mapping[str, object]) -> dict[str, str]:
    return {
        name: "added" if name not in before else "removed" if name not in after else "changed"
        for name in {**before, **after}
        if name not in before or name not in after or before[name] != after[name]
    }
