"""Find the source rows behind a difference, by letting the future in until the answer changes."""

import bisect
import datetime as dt
from collections.abc import Callable, Iterator

from featurestore.audit.report import Shown, SourceRow
from featurestore.audit.stage import NUMBER, Cutoff, Histories, SourceRowId
from featurestore.audit.values import Row, same_rows
from featurestore.definitions.catalog import DATE
from featurestore.definitions.sql import literal, quote
from featurestore.engine.compiled import Compiled, CompiledSource
from featurestore.storage.arrays import Array, micros

_EPOCH = dt.datetime(1970, 1, 1)
_SHOWN = 3


def timed_sources(compiled: Compiled) -> list[CompiledSource]:
    """Those with clocks that it reads, itself or through other features."""
    reached = (found for ref in compiled.refs.values() for found in ref.lineage())
    return list(dict.fromkeys(found for found in reached if isinstance(found, CompiledSource) and found.table.known_at))


class Future:
    def __init__(self, histories: Histories, compiled: Compiled, through: dt.date | None) -> None:
        self._database = histories.database
        self._tables = {source: histories.table(source, through) for source in timed_sources(compiled)}

    def responsible(
        self,
        cutoff: Cutoff,
        entity: Shown,
        replay: Callable[[Cutoff, SourceRowId | None], list[Row]],
        is_changed: Callable[[list[Row]], bool],
    ) -> list[SourceRow]:
        """The rows whose becoming known changes the answer. There are none if it is the same with all of them known."""
        moments = self._moments_after(cutoff)

        def moment_at(place: int) -> dt.datetime:
            return _EPOCH + dt.timedelta(microseconds=int(moments[place]))

        def changed_by(place: int) -> bool:
            return is_changed(replay(cutoff.moved_to(moment_at(place)), None))

        if not len(moments) or not changed_by(len(moments) - 1):
            return []
        moment = moment_at(bisect.bisect_left(range(len(moments)), True, key=changed_by))
        found = list(self._known_at(moment, cutoff, entity))
        then = replay(later := cutoff.moved_to(moment), None)
        # Of the rows of that moment, the likeliest undo the change by their absence, or at least alter it.
        answers = [(replay(later, number), own) for _, number, own in found]
        ranks = [(not is_changed(answer), not same_rows(answer, then), own) for answer, own in answers]
        return [row for (row, _, _), rank in zip(found, ranks, strict=True) if rank == max(ranks)][:_SHOWN]

    def _moments_after(self, cutoff: Cutoff) -> Array:
        stamps = [
            f"select {_moment(source, clock)} as moment from {table}"
            for source, table in self._tables.items()
            for clock in source.table.clocks
        ]
        sql = " union all ".join(["select null::timestamp as moment", *stamps])
        where = f"moment > timestamp '{cutoff.end}' and moment < timestamp '9999-01-01'"
        return micros(self._database.table(f"select distinct moment from ({sql}) where {where} order by 1").column(0))

    def _known_at(
        self, moment: dt.datetime, cutoff: Cutoff, entity: Shown
    ) -> Iterator[tuple[SourceRow, SourceRowId, bool]]:
        """Each with whether it is about the entity."""
        for source, table in self._tables.items():
            declared = source.table
            shared = [name for name in entity if name in declared.schema.types]
            own = " and ".join(f"{quote(name)}::varchar = {literal(entity[name])}" for name in shared) or "false"
            names = list(dict.fromkeys((*declared.key, *shared))) or declared.schema.names[:_SHOWN]
            clocks = list(dict.fromkeys((declared.event_time or "", *declared.clocks)))
            columns = ", ".join(f"{quote(name)}::varchar" for name in (*names, *clocks))
            for clock in declared.clocks:
                days = f"(epoch({quote(clock)}) - epoch(timestamp '{cutoff.now}')) / 86400"
                for is_own, number, later, *values in self._database.execute(f"""
                    select {own}, {NUMBER}, {days}, {columns} from {table}
                    where {_moment(source, clock)} = timestamp '{moment}'
                    order by 1 desc, {NUMBER} limit {_SHOWN}
                """):
                    row, stamps = (
                        dict(zip(names, values, strict=False)),
                        dict(zip(clocks, values[len(names) :], strict=True)),
                    )
                    yield (
                        SourceRow(source.name, row, stamps, clock, max(later, 0.0)),
                        SourceRowId(source.name, number),
                        bool(is_own),
                    )


def _moment(source: CompiledSource, clock: str) -> str:
    """The first cutoff at which the stamp has passed."""
    step = "day" if source.table.schema.types[clock] == DATE else "microsecond"
    return f"({quote(clock)}::timestamp + interval 1 {step})"
