"""Check that a query returns what its header promises, and work out what others see of it."""

import re
from collections.abc import Iterable, Mapping

from sqlglot import exp

from featurestore.compiler.typed_queries import TypedQuery
from featurestore.definitions.catalog import (
    AS_OF,
    DATE,
    MATURES_AT,
    SUPERSEDED_AT,
    TIME_TYPES,
    TIMESTAMP,
    UNTYPED,
    VARCHAR,
    Schema,
    SourceTable,
    Table,
    fold,
    is_number,
)
from featurestore.definitions.definition import Definition
from featurestore.definitions.headers import DatasetHeader, FeatureHeader, LabelHeader, SourceHeader
from featurestore.definitions.sql import offset_of, quote, unwrap
from featurestore.definitions.timelines import Timeline, with_superseded
from featurestore.diagnostics.findings import Flaw
from featurestore.diagnostics.rules import Rule
from featurestore.engine.compiled import ENDED_AS, ENDED_AT, CompiledFeature
from featurestore.errors import Error, did_you_mean
from featurestore.inputs.column_types import sql_type
from featurestore.inputs.reading import InputTable
from featurestore.prover.law import timeline_is_inclusive

SPLIT = "split"
_OTHER_PRECISIONS = ("TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS")


def invalid(definition: Definition, word: str, message: str, help: str) -> Flaw:
    return Flaw(Rule.INVALID_DEFINITION, message, help, definition.position_of(word))


def declared_columns(definition: Definition, header: SourceHeader) -> str:
    """A query with the columns that the header declares, and no rows."""
    if re.sub("--.*", "", definition.sql).strip():
        raise invalid(definition, "columns", "`columns` stands in for a query.", "Remove one of the two.")
    try:
        columns = [f"null::{sql_type(type)} as {quote(name)}" for name, type in header.columns.items()]
    except Error as error:
        raise invalid(definition, "columns", *split_message(error)) from None
    return f"select {', '.join(columns)} where false"


def split_message(error: Error) -> tuple[str, str]:
    """The cause, and the cure."""
    cause, _, cure = str(error).partition(". ")
    return f"{cause}.", cure


def source_table(definition: Definition, header: SourceHeader, outputs: Schema) -> SourceTable:
    _require(definition, outputs, (*header.declared_facts, *header.outcome_columns))
    types = {name: TIMESTAMP if type in _OTHER_PRECISIONS else type for name, type in outputs.types.items()}
    clocks = [clock for clock in (header.known_clock, header.event_time, *header.outcomes) if clock]
    for clock in clocks:
        # A column with no values has no type of its own.
        types[clock] = types[clock] if types[clock] != UNTYPED else types[clocks[0]].replace(UNTYPED, TIMESTAMP)
        _require_time(definition, clock, types[clock])
    if header.inclusive and types[clocks[0]] == DATE:
        message = f"`{clocks[0]}` is a DATE, which is known from the next midnight, so the source cannot be inclusive."
        raise invalid(
            definition, "inclusive", message, "If rows are known as their day starts, cast it to a timestamp."
        )
    declared = {*header.declared_facts, *header.outcome_columns}
    readable = [name for name in types if name in declared or header.static or header.vouches_for_all]
    columns, outcomes = [(outputs.spellings[name], types[name]) for name in readable], dict(header.outcomes)
    if header.revised:
        if SUPERSEDED_AT in readable:
            raise invalid(
                definition, "revised", f"A revised source gains `{SUPERSEDED_AT}`.", "Rename your own column."
            )
        columns.append((SUPERSEDED_AT, types[clocks[0]]))
        outcomes[SUPERSEDED_AT] = ()
    return SourceTable(
        definition.name,
        Schema(tuple(columns)),
        header.key,
        header.event_time,
        header.known_clock,
        {clock: tuple(name for name in names if name != clock) for clock, names in outcomes.items()},
        header.inclusive,
        header.revised,
        header.tie_break,
        hidden=tuple(name for name in types if name not in readable),
    )


def spine_of(header: FeatureHeader | LabelHeader, columns: Schema) -> Schema:
    """The spine that rows with these columns give a feature or a label."""
    if isinstance(header, FeatureHeader):
        return columns.only(header.spine)
    whole_days = header.horizon and not header.horizon.micros and columns.types[AS_OF] == DATE
    type = columns.types[header.matures_at] if header.matures_at else DATE if whole_days else TIMESTAMP
    return columns.only(name for name in header.spine if name != MATURES_AT) + Schema(((MATURES_AT, type),))


def needed_columns(header: FeatureHeader | LabelHeader) -> list[str]:
    if isinstance(header, FeatureHeader):
        return list(header.spine)
    return [
        name
        for name in (*header.spine, header.matures_at)
        if name and (name != MATURES_AT or name == header.matures_at)
    ]


def feature_values(definition: Definition, typed: TypedQuery, spine: Schema) -> Schema:
    header, outputs = definition.header, typed.outputs
    for name in spine.names:
        if name not in outputs.types and name != MATURES_AT:
            message = f"The query does not return `{name}`, so its rows cannot be matched to the spine."
            raise Flaw(
                Rule.INVALID_DEFINITION, message, f"Select the spine's `{name}`.", offset_of(typed.query.selects[0])
            )
    if isinstance(header, LabelHeader) and header.event:
        _require(definition, outputs, (ENDED_AT, ENDED_AS), "A time-to-event label needs")
        _require_time(definition, ENDED_AT, outputs.types[ENDED_AT])
        return outputs.only((ENDED_AT, ENDED_AS))
    return _some_values(definition, outputs.without(spine.names))


def timeline_of(
    definition: Definition, header: FeatureHeader, typed: TypedQuery, tables: Mapping[str, Table]
) -> tuple[Timeline, Schema]:
    event_time, known_at, outputs = header.event_time or "", header.known_at or "", typed.outputs
    named = (*header.entity, event_time, known_at, *header.tie_break)
    _require(definition, outputs, named)
    for clock in (event_time, known_at):
        _require_time(definition, clock, outputs.types[clock])
    revised = {name: table for name, table in tables.items() if isinstance(table, SourceTable) and table.revised}
    query = with_superseded(typed.query, known_at, revised) if revised and not typed.not_bound else None
    stamp_types = {table.schema.types[SUPERSEDED_AT] for table in revised.values()}
    timeline = Timeline(
        query or typed.query,
        header.entity,
        event_time,
        known_at,
        header.tie_break,
        header.ttl,
        timeline_is_inclusive(tables),
        outputs.types,
        superseded_type=(DATE if DATE in stamp_types else TIMESTAMP) if query else None,
    )
    values = _some_values(definition, outputs.without((*named, *[SUPERSEDED_AT] * bool(revised))))
    if AS_OF in values.types:
        raise invalid(definition, "feature", f"A value cannot be named `{AS_OF}`.", "Rename it, or leave it out.")
    return timeline, values


def check_dataset(definition: Definition, header: DatasetHeader, outputs: Schema) -> None:
    _require(definition, outputs, [AS_OF], "A dataset needs")
    _require(definition, outputs, (*header.key, *header.group))
    _require_storable(definition, outputs)
    _require_time(definition, AS_OF, outputs.types[AS_OF])


def check_needs(definition: Definition, outputs: Schema, name: str, header: FeatureHeader | LabelHeader) -> None:
    for column in needed_columns(header):
        if column not in outputs.types:
            message = f"`{name}` needs the column `{column}`, which the dataset does not return."
            raise invalid(definition, name, message, f"Select it. {did_you_mean(column, outputs.names)}")
    if isinstance(header, LabelHeader) and header.matures_at:
        _require_time(definition, header.matures_at, outputs.types[header.matures_at])


def name_clash(own: Iterable[str], owner: str, features: Iterable[CompiledFeature]) -> tuple[str, str] | None:
    """A feature one of whose columns has a name that is taken, and a sentence that says so."""
    owners = dict.fromkeys(own, owner)
    for feature in features:
        for name in map(fold, feature.columns):
            if name in owners:
                return feature.name, f"Both {owners[name]} and `{feature.name}` have a column named `{name}`."
            owners[name] = f"`{feature.name}`"
    return None


def require_no_doubts(
    definition: Definition, query: exp.Query, table: SourceTable, inputs: Iterable[InputTable]
) -> None:
    """A doubtful column of text matters only if it becomes readable just as it is."""
    taken = [
        column.name
        for output in query.selects
        if table.schema.types.get(output.alias) == VARCHAR and isinstance(column := unwrap(output), exp.Column)
    ]
    for raw in inputs:
        for name in (name for name in taken if name in raw.doubts):
            raise invalid(definition, name, *split_message(Error(f"{raw.label}: {raw.doubts[name]}")))


def stand_in_type(name: str, schemas: Iterable[Schema]) -> str:
    """A likely type for a spine column that no dataset supplies."""
    return next((schema.types[name] for schema in schemas if name in schema.types), UNTYPED)


def _require_storable(definition: Definition, columns: Schema) -> None:
    for name, type in columns.columns:
        if re.search(r"\bUNION\(|\bINTERVAL[\[,)]|^VARIANT", type):
            message = f"`{name}` is of type {type}, which Parquet cannot hold."
            raise invalid(definition, name, message, "Cast it. For lengths of time, `epoch` gives seconds.")


def _some_values(definition: Definition, values: Schema) -> Schema:
    _require_storable(definition, values)
    if not values.columns:
        help = "Select at least one column that is not in the spine or the header."
        raise invalid(definition, definition.kind or "", "The query returns no values.", help)
    return values


def _require(definition: Definition, outputs: Schema, names: Iterable[str], who: str = "The header names") -> None:
    for name in names:
        if name not in outputs.types:
            message = f"{who} `{name}`, which the query does not return."
            raise invalid(definition, name, message, did_you_mean(name, outputs.names))


def _require_time(definition: Definition, name: str, type: str) -> None:
    if type not in TIME_TYPES:
        help = "Cast it with `::date` or `::timestamp`. To read text, give `seed` or `file` its `dateformat`, "
        help += "`timestampformat` or `nullstr`."
        help = "Convert it, as with `to_timestamp(seconds)`." if is_number(type) else help
        raise invalid(definition, name, f"`{name}` must be a DATE or a TIMESTAMP, and it is {type}.", help)
