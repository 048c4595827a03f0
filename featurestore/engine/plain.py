"""Run a feature's SQL on DuckDB, and line its result up with the rows."""

from collections.abc import Mapping

import pyarrow as pa

from featurestore.definitions.catalog import AS_OF, Schema
from featurestore.definitions.definition import SPINE, STORE
from featurestore.definitions.sql import quote, quoted, to_sql
from featurestore.engine.compiled import CompiledFeature
from featurestore.engine.rows import ROW, Rows
from featurestore.errors import DataError, listed
from featurestore.storage.database import Database, typed

SPINE_TABLE = f"{STORE}.{SPINE}"


def feature_sql(feature: CompiledFeature, tables: Mapping[str, str], pretty: bool = False) -> str:
    """The query that gives the spine columns and the values."""
    if timeline := feature.timeline:
        rows = to_sql(timeline.query, tables, pretty)
        return timeline.latest_rows(rows, tables.get(SPINE_TABLE, SPINE_TABLE), feature.values.names)
    return to_sql(feature.query, tables, pretty)


def distinct_spine(spine: Schema) -> str:
    return f"(select distinct * from {typed('__rows', spine)})"


def lined_up(
    database: Database,
    feature: CompiledFeature,
    rows: Rows,
    sql: str,
    tables: Mapping[str, str],
    frames: Mapping[str, pa.Table],
) -> pa.Table:
    """The values that a query gives each row, NULL where it gives none."""
    keys, frames = feature.returned_spine, {**frames, "__rows": rows.numbered(feature.spine.names)}
    numbered = typed("__rows", feature.spine + Schema(((ROW, "BIGINT"),)))
    on = " and ".join(f"r.{quote(name)} is not distinct from v.{quote(name)}" for name in keys)
    query = (
        f"select {quoted(feature.values.names, 'v')} from {numbered} as r left join ({sql}) as v on {on} order "
        f"by r.{ROW}"
    )
    values = database.table(query, **frames)
    if values.num_rows != len(rows):
        raise too_many_rows(database, feature, sql, tables, frames)
    return values


def too_many_rows(
    database: Database, feature: CompiledFeature, sql: str, tables: Mapping[str, str], frames: Mapping[str, pa.Table]
) -> DataError:
    keys = quoted(feature.returned_spine)
    if timeline := feature.timeline:
        shown = dict.fromkeys(name for name in (*timeline.ranking, *feature.values.names) if name != AS_OF)
        sql = timeline.latest_rows(to_sql(timeline.query, tables), tables[SPINE_TABLE], shown)
        message = f"Rows with different values tie on {listed(timeline.ranking)}, so none of them is the latest. "
        message += "Name a column that orders them in `tie_break`."
    else:
        message = "The query returns more than one row for a spine row. Group by the spine's columns, or keep one row "
        message += "with QUALIFY."
    repeated = f"from ({sql}) qualify count(*) over (partition by {keys}) > 1 order by {keys}"
    return DataError(f"{feature.path}: {message}{database.examples(repeated, **frames)}")


def require_one_maturity(database: Database, label: CompiledFeature, rows: pa.Table) -> None:
    keys = quoted(label.returned_spine)
    several = f"from {distinct_spine(label.spine)} qualify count(*) over (partition by {keys}) > 1 order by {keys}"
    if found := database.examples(several, __rows=rows):
        message = f"Rows with the same {listed(label.returned_spine)} mature at different times. Select the spine's "
        raise DataError(f"{label.path}: {message}`matures_at` too, so that they can be told apart.{found}")
