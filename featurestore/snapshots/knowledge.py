"""A digest of what each source knew by `data_through`, by which a later extract can be seen to restate it."""

from __future__ import annotations

import datetime as dt
from typing import Any

from featurestore.definitions.sql import quoted
from featurestore.engine.compiled import CompiledDataset, CompiledSource
from featurestore.engine.sources import Sources
from featurestore.storage.database import blamed_on


def knowledge(dataset: CompiledDataset, sources: Sources) -> dict[str, dict[str, Any]]:
    through = dataset.header.data_through
    read = [source for source in dataset.lineage() if isinstance(source, CompiledSource)]
    return {source.name: known_by(source, through, sources) for source in read} if through else {}


def known_by(source: CompiledSource, day: dt.date, sources: Sources) -> dict[str, Any]:
    """The hashes are DuckDB's, so they compare only within one version of it."""
    names, key = source.table.schema.names, source.table.row_key
    sums = ", ".join(f"sum(hash({quoted(dict.fromkeys((*key, name)))}))::varchar" for name in names)
    with blamed_on(source.path):
        rows, *hashes = sources.database.execute(f"select count(*), {sums} from {sources.relation(source, day)}")[0]
    return {"rows": rows, "columns": dict(zip(names, hashes, strict=True))}
