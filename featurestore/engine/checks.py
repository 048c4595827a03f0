"""Check that the data bears out what the definitions declare, and what their proofs lean on."""

from __future__ import annotations

import datetime as dt
import functools
import math
from collections.abc import Sequence

import numpy as np
from sqlglot import exp

from featurestore.definitions.catalog import AS_OF, DATE, SUPERSEDED_AT, TIME_TYPES
from featurestore.definitions.sql import quote, quoted
from featurestore.engine.compiled import Compiled, CompiledFeature, CompiledSource
from featurestore.engine.rows import Rows
from featurestore.engine.sources import Sources, end_of
from featurestore.errors import DataError, listed
from featurestore.prover.proof import CutoffBefore, OutcomeFollowsRow
from featurestore.storage.arrays import values_of
from featurestore.storage.database import blamed_on

_A_YEAR = dt.timedelta(days=365)


class Checks:
    """Each check is made once, on the sources as they stood at the end of the day `through`."""

    def __init__(self, sources: Sources, through: dt.date | None) -> None:
        self.sources, self.through = sources, through

    def of_all_read_by(self, reader: Compiled) -> None:
        for source in reader.sources:
            self.sources.once(("declaration", source, self.through), functools.partial(self._declaration, source))
        for duty in reader.obligations:
            if isinstance(duty, OutcomeFollowsRow):
                self.sources.once((duty, self.through), functools.partial(self._outcome_follows_row, duty, reader))

    def before_running(self, reader: Compiled, rows: Rows) -> None:
        self.of_all_read_by(reader)
        if rows.has_times_of_day:
            self._for_times_of_day(reader)
        for duty in reader.obligations:
            cutoff = reader.cutoff if isinstance(reader, CompiledFeature) else AS_OF
            if (
                isinstance(duty, CutoffBefore)
                and rows.latest(cutoff) > dt.datetime.fromisoformat(duty.sentinel) - _A_YEAR
            ):
                message = f'{duty.sentinel} stands for "never", but some `{cutoff}` comes within a year of it or after.'
                raise DataError(f"{reader.path}: {message} Use a later date, or test for NULL.")

    def _for_times_of_day(self, reader: Compiled) -> None:
        """A day that is stored as its midnight would pass for known all through that day."""
        read = {column.name for column in reader.query.find_all(exp.Column)}
        for source in reader.sources:
            table = source.table
            for clock in () if table.inclusive else table.clocks:
                used = clock == table.known_at or (clock != SUPERSEDED_AT and read & {clock, *table.outcomes[clock]})
                if used and table.schema.types[clock] != DATE:
                    self.sources.once(
                        ("midnights", source, clock, self.through), functools.partial(self._has_times, source, clock)
                    )

    def _refuse(self, source: CompiledSource, columns: Sequence[str], where: str, message: str) -> None:
        shown = quoted(dict.fromkeys((*source.table.key, *columns)))
        with blamed_on(source.path):
            found = self.sources.database.examples(f"select {shown} from {self._rows(source)} where {where}")
        if found:
            raise DataError(f"{source.path}: {message}{found}")

    def _rows(self, source: CompiledSource) -> str:
        return self.sources.relation(source, self.through)

    def _declaration(self, source: CompiledSource) -> None:
        table, header = source.table, source.header
        if known := table.known_at:
            message = (
                f"`{known}` is when a row became known, so every row needs one. Fill it in, or filter those rows out."
            )
            self._refuse(source, [known], f"{quote(known)} is null", message)
            declared = {*header.declared_facts, *table.clock_of}
            for name, type in table.schema.types.items() if header.vouches_for_all else ():
                if type in TIME_TYPES and name not in declared:
                    message = (
                        f'facts="*" vouches for `{name}`, but it can lie after its row was known. If it is filled in '
                    )
                    message += "later, make it a clock in `outcomes`. If it is known ahead, list the facts by name."
                    day = "::date" if table.schema.types[known] == DATE else ""
                    self._refuse(source, [known, name], f"{quote(name)}{day} > {quote(known)}", message)
        if table.row_key:
            self._unique_key(source)

    def _unique_key(self, source: CompiledSource) -> None:
        key, rows, database = source.table.row_key, self._rows(source), self.sources.database
        with blamed_on(source.path):
            repeats = f'select {quoted(key)}, count(*) as "rows" from {rows} group by {quoted(key)} having count(*) > 1'
            found = database.examples(repeats) if self._hashes_repeat(source) else ""
        if found and source.table.revised:
            message = (
                "Two versions of a key have one stamp, so their order is unknown. Name a column that tells in "
                "`tie_break`."
            )
            raise DataError(f"{source.path}: {message}{found}")
        if found:
            cure = "Remove the duplicates or, if they are versions of one record, add `revised=True`."
            raise DataError(f"{source.path}: The key {listed(key)} is not unique. {cure}{found}")

    def _hashes_repeat(self, source: CompiledSource) -> bool:
        """Sorting hashes is several times quicker than grouping, which is left for when two of them are equal."""
        database, hashed = (
            self.sources.database,
            f"select hash({quoted(source.table.row_key)}) as h from {self._rows(source)}",
        )
        passes = math.ceil(self.sources.size(source) * 32 / database.memory)
        for part in range(passes):
            hashes = np.sort(values_of(database.table(f"from ({hashed}) where h % {passes} = {part}").column(0)))
            if (hashes[1:] == hashes[:-1]).any():
                return True
        return False

    def _outcome_follows_row(self, duty: OutcomeFollowsRow, reader: Compiled) -> None:
        source = next(source for source in reader.sources if source.name == duty.source)
        known, types = source.table.known_at or "", source.table.schema.types
        outcome, row = (
            f"({quote(name)} + interval 1 day - interval 1 microsecond)" if types[name] == DATE else quote(name)
            for name in (duty.clock, known)
        )
        message = f"{reader.path} bounds `{duty.clock}` alone, which is enough only if it is never known before "
        message += f"`{known}`. Here it is. Bound `{known}` there as well, or correct the data."
        self._refuse(source, [known, duty.clock], f"{outcome} < {row}", message)

    def _has_times(self, source: CompiledSource, clock: str) -> None:
        def exists(where: str) -> bool:
            with blamed_on(source.path):
                return bool(self.sources.database.execute(f"select 1 from {self._rows(source)} where {where} limit 1"))

        if not exists(f"{quote(clock)} <> {quote(clock)}::date") and exists(f"{quote(clock)} is not null"):
            raise DataError(
                f"{source.path}: `{clock}` is a timestamp, but every value is midnight, and `as_of` has times of day. "
                f"If these are dates, a row would be seen during its own day: select `{clock}::date`. If rows really "
                "are known at midnight, add `inclusive=True`."
            )

    def extract_is_fresh(self, source: CompiledSource, dataset: Compiled) -> None:
        """An extract that stops early makes things that did happen look as if they had not."""
        table = source.table
        if not table.known_at or not self.through:
            return
        stamps = " union all ".join(
            f"select {quote(clock)}::timestamp + interval {int(table.schema.types[clock] == DATE)} day as stamp "
            f"from {self.sources.relation(source)} where isfinite({quote(clock)})"
            for clock in table.clocks
        )
        silence = f"""
            with minutes as (
                select min(stamp) as first, max(stamp) as last from ({stamps}) group by date_trunc('minute', stamp)
            )
            select max(last), {end_of(self.through)} - max(last), max(gap)
            from (select last, first - lag(last) over (order by first) as gap from minutes)
            having {end_of(self.through)} - max(last) > greatest(max(gap), interval 1 minute) and count(gap) > 0
        """
        with blamed_on(source.path):
            stale = self.sources.database.execute(silence)
        for last, silent, longest in stale:
            day = (last - dt.timedelta(microseconds=1)).date()
            raise DataError(
                f"{dataset.path}: `data_through` is {self.through}, but `{source.name}` has nothing after "
                f"{day}: a stale "
                f"extract. It is silent for {_length(silent)}, and never before for more than {_length(longest)}. "
                "Labels would take what is missing for what did not happen. Refresh the data, or move "
                "`data_through` back."
            )


def _length(span: dt.timedelta) -> str:
    days = span / dt.timedelta(days=1)
    return f"{days:.3g} day{'s' * (days != 1)}" if days >= 1 else f"{days * 24:.2g} hours"
