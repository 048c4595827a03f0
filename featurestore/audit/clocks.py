"""Replay trusts the declared clocks. These are the signs in the data that one is wrong."""

from collections.abc import Iterator

from featurestore.audit.report import Notice
from featurestore.definitions.catalog import DATE, SUPERSEDED_AT, TIME_TYPES, is_number
from featurestore.definitions.sql import quote, quoted
from featurestore.engine.compiled import CompiledSource
from featurestore.storage.database import Database

_ENOUGH = 20
"""Rows of each sort, below which a perfect match may be chance."""
_LOOKED_AT = 50_000


def doubts(database: Database, source: CompiledSource, rows: str) -> Iterator[Notice]:
    """`rows` is the source, not rewound."""
    table = source.table
    sample = f"(from {rows} using sample reservoir({_LOOKED_AT} rows) repeatable (0))"
    facts = [
        name
        for name in table.schema.names
        if name not in (*table.clock_of, *table.row_key, table.known_at, table.event_time)
    ]

    def notice(rule: str, message: str, help: str, word: str, where: str = "") -> Iterator[Notice]:
        columns = quoted(dict.fromkeys((*table.key, table.event_time or "", clock, word)))
        found = database.examples(f"select {columns} from {rows} where {where}") if where else ""
        if found or not where:
            yield Notice(
                rule, "warning", source.name, source.path, message + found, help, *source.definition.position_of(word)
            )

    for clock, outcomes in table.outcomes.items():
        if clock == SUPERSEDED_AT and table.revised:
            continue
        pending, event = f"{quote(clock)} is null", quote(table.event_time or "")
        for name in outcomes:
            # One value for all that is pending, such as `false`, is a default and tells nothing.
            varied = f"(select count(distinct {quote(name)}) > 1 from {rows} where {pending})"
            message = f"`{name}` is filled in while its clock `{clock}` is NULL."
            help = "If it is known at another time, give it that clock."
            yield from notice(
                "outcome-without-clock", message, help, name, f"{pending} and {quote(name)} is not null and {varied}"
            )
        day = "::date" if table.schema.types[clock] == DATE else ""
        message = f"`{clock}` lies before the event, `{table.event_time}`."
        yield from notice(
            "outcome-before-event",
            message,
            "Check that the clock is when it became known.",
            clock,
            f"{quote(clock)} < {event}{day}",
        )
        for name in _telling_facts(database, source, sample, facts, pending):
            message = f"The fact `{name}` tells exactly which rows have `{clock}`, so it was probably written then."
            yield from notice("fact-follows-outcome", message, f"List it under `{clock}` in `outcomes`.", name)


def _telling_facts(
    database: Database, source: CompiledSource, sample: str, facts: list[str], pending: str
) -> Iterator[str]:
    """Those whose being NULL, whose sign, or whose few values go with the outcome's being there."""
    views = []
    for name in facts:
        type, value = source.table.schema.types[name], quote(name)
        views += [(name, f"{value} is null")] + [(name, f"sign({value})")] * is_number(type)
        views += [(name, value)] * (type not in TIME_TYPES)
    if not views:
        return
    counts = ", ".join(f"count(distinct [{view}]), count(distinct ({view}, {pending}))" for _, view in views)
    waiting, ended, *found = database.execute(
        f"select count(*) filter ({pending}), count({pending}) filter (not {pending}), {counts} from {sample}"
    )[0]
    if min(waiting, ended) >= _ENOUGH:
        pairs = zip(views, found[::2], found[1::2], strict=True)
        yield from dict.fromkeys(
            name for (name, _), values, with_outcome in pairs if values == with_outcome <= min(waiting, ended) / 5
        )
