"""A digest of what each source knew by `data_through`, by which a later extract can be seen to restate it."""

import datetime as dt
from typing import Any

from featurestore.definitions.sql import quoted
from featurestore.engine.compiled import CompiledDataset, CompiledSource
from featurestore.engine.sources import Sources


def knowledge(dataset: CompiledDataset, sources: Sources) -> dict[str, dict[str, Any]]:
    through = dataset.header.data_through
    read = [source for source in dataset.lineage() if isinstance(source, CompiledSource)]
    return {source.name: known_by(source, through, sources) for source in read} if through else {}


def known_by(source: CompiledSource, day: dt.date, sources: Sources) -> dict[str, Any]:
    """The hashes are DuckDB's, so they compare only within one version of it."""
    names, key = source.table.schema.names, source.table.row_key
    sums = ", ".join(f"sum(hash({quoted(dict.fromkeys((*key, name)))}))" for name in names)
    parts = sources.ask(source, day, lambda database, rows: database.execute(f"select count(*), {sums} from {rows}")[0])
    rows, *hashes = (sum(filter(None, column)) for column in zip(*parts, strict=True))
    return {
        "rows": rows,
        "columns": {name: str(own) if rows else None for name, own in zip(names, hashes, strict=True)},
    }
