"""Check that the data bears out what the definitions declare, and what their proofs lean on."""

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
from featurestore.engine.silence import unusual_silence
from featurestore.engine.sources import Regrouping, Sources, count
from featurestore.errors import DataError, listed
from featurestore.prover.proof import CutoffBefore, OutcomeFollowsRow
from featurestore.storage.arrays import values_of
from featurestore.storage.database import Database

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
            self.for_times_of_day(reader)
        for duty in reader.obligations:
            cutoff = reader.cutoff if isinstance(reader, CompiledFeature) else AS_OF
            if (
                isinstance(duty, CutoffBefore)
                and rows.latest(cutoff) > dt.datetime.fromisoformat(duty.sentinel) - _A_YEAR
            ):
                message = f'{duty.sentinel} stands for "never", but some `{cutoff}` comes within a year of it or after.'
                raise DataError(f"{reader.path}: {message} Use a later date, or test for NULL.")

    def for_times_of_day(self, reader: Compiled) -> None:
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
        answers = self.sources.ask(
            source, self.through, lambda database, rows: database.examples(f"select {shown} from {rows} where {where}")
        )
        for found in filter(None, answers):
            raise DataError(f"{source.path}: {message}{found}")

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
        key = source.table.row_key
        by_key = Regrouping(lambda rows: f"(select {quoted(key)} from {rows})", quoted(key))
        found = max(self.sources.ask(source, self.through, functools.partial(_repeats, quoted(key)), by_key))
        if found and source.table.revised:
            message = (
                "Two versions of a key have one stamp, so their order is unknown. Name a column that tells in "
                "`tie_break`."
            )
            raise DataError(f"{source.path}: {message}{found}")
        if found:
            cure = "Remove the duplicates or, if they are versions of one record, add `revised=True`."
            raise DataError(f"{source.path}: The key {listed(key)} is not unique. {cure}{found}")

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
            sql = f"where {where} limit 1"
            return any(
                self.sources.ask(source, self.through, lambda db, rows: db.execute(f"select 1 from {rows} {sql}"))
            )

        if not exists(f"{quote(clock)} <> {quote(clock)}::date") and exists(f"{quote(clock)} is not null"):
            raise DataError(
                f"{source.path}: `{clock}` is a timestamp, but every value is midnight, and `as_of` has times of day. "
                f"If these are dates, a row would be seen during its own day: select `{clock}::date`. If rows really "
                "are known at midnight, add `inclusive=True`."
            )

    def extract_is_fresh(self, source: CompiledSource, dataset: Compiled) -> None:
        """An extract that stops early makes things that did happen look as if they had not."""
        if not source.table.known_at or not self.through:
            return
        if stale := unusual_silence(self.sources, source, self.through):
            day = (stale.since - dt.timedelta(microseconds=1)).date()
            raise DataError(
                f"{dataset.path}: `data_through` is {self.through}, but `{source.name}` has nothing after {day}: a "
                f"stale extract. It is silent for {_length(stale.length)}, and never before for more than "
                f"{_length(stale.longest_before)}. Labels would take what is missing for what did not happen. "
                "Refresh the data, or move `data_through` back."
            )


def _repeats(key: str, database: Database, rows: str) -> str:
    """Sorting hashes is several times quicker than grouping, which is left for when two of them are equal."""
    passes = math.ceil(count(database, rows) * 32 / database.memory)
    for part in range(passes):
        sql = f"from (select hash({key}) as h from {rows}) where h % {passes} = {part}"
        hashes = np.sort(values_of(database.table(sql).column(0)))
        if (hashes[1:] == hashes[:-1]).any():
            return database.examples(f'select {key}, count(*) as "rows" from {rows} group by {key} having count(*) > 1')
    return ""


def _length(span: dt.timedelta) -> str:
    days = span / dt.timedelta(days=1)
    return f"{days:.3g} day{'s' * (days != 1)}" if days >= 1 else f"{days * 24:.2g} hours"
