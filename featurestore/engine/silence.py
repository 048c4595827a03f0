"""Find whether a source falls silent before a day's end for longer than it ever has."""

import datetime as dt
import itertools
from typing import Any, NamedTuple

from featurestore.definitions.catalog import DATE
from featurestore.definitions.sql import quote
from featurestore.engine.compiled import CompiledSource
from featurestore.engine.sources import Regrouping, Sources
from featurestore.storage.database import Database

_MINUTE = dt.timedelta(minutes=1)


class Silence(NamedTuple):
    since: dt.datetime
    length: dt.timedelta
    longest_before: dt.timedelta


def unusual_silence(sources: Sources, source: CompiledSource, through: dt.date) -> Silence | None:
    """Silences of up to a minute do not count."""
    table = source.table

    def stamps(rows: str) -> str:
        return " union all ".join(
            f"select {quote(clock)}::timestamp + interval {int(table.schema.types[clock] == DATE)} day as stamp "
            f"from {rows} where isfinite({quote(clock)})"
            for clock in table.clocks
        )

    def minutes(rows: str) -> str:
        by_minute = f"from ({stamps(rows)}) group by date_trunc('minute', stamp)"
        return f"(select min(stamp) as first, max(stamp) as last {by_minute})"

    def latest(database: Database, rows: str) -> Any:
        return database.execute(f"select max(stamp) from ({stamps(rows)})")[0][0]

    last = max(filter(None, sources.ask(source, None, latest)), default=None)
    if not last or (length := dt.datetime.combine(through, dt.time()) - last + dt.timedelta(days=1)) <= _MINUTE:
        return None
    weeks = sorted(
        itertools.chain(*sources.ask(source, None, _weeks, Regrouping(minutes, "date_trunc('week', first)")))
    )
    gaps = [gap for *_, gap in weeks if gap] + [after[0] - before[1] for before, after in itertools.pairwise(weeks)]
    return Silence(last, length, max(gaps)) if gaps and length > max(gaps) else None


def _weeks(database: Database, minutes: str) -> list[tuple[Any, ...]]:
    """Each week's first and last stamp, and its longest silence."""
    return database.execute(f"""
        with minutes as (
            select min(first) as first, max(last) as last from {minutes} as m group by date_trunc('minute', m.first)
        )
        select min(first), max(last), max(gap)
        from (
            select *, first - lag(last) over (partition by date_trunc('week', first) order by first) as gap from minutes
        )
        group by date_trunc('week', first)
    """)
