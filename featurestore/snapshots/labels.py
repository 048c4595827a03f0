"""From what a label's query returned to what can be used: its status, its value and its follow-up."""

import pyarrow as pa

from featurestore.compiler.shapes import SPLIT
from featurestore.definitions.catalog import AS_OF, DATE, MATURES_AT, VARCHAR, Schema
from featurestore.definitions.headers import DatasetHeader, LabelHeader
from featurestore.definitions.sql import literal, quote, quoted
from featurestore.engine.compiled import ENDED_AS, ENDED_AT, CompiledFeature
from featurestore.engine.rows import ROW, Rows
from featurestore.engine.sources import end_of
from featurestore.engine.tables import for_users, side_by_side
from featurestore.errors import DataError, listed
from featurestore.snapshots.calendar import next_start_sql
from featurestore.storage.database import Database, blamed_on, typed

STATUSES = ("observed", "missing", "censored", "purged", "immature", "ineligible")
_NUMBERED = Schema(((ROW, "BIGINT"),))


class Labeller:
    def __init__(self, database: Database, label: CompiledFeature, dataset: DatasetHeader, rows: Rows) -> None:
        assert isinstance(label.header, LabelHeader) and dataset.data_through
        self._database, self._label, self._header, self._rows = database, label, label.header, rows
        self._end, self._next_start = end_of(dataset.data_through), next_start_sql(dataset)
        self._schema = label.spine + Schema(((SPLIT, VARCHAR),)) + _NUMBERED
        columns = [
            f"{label.matures_at} as {name}" if name == MATURES_AT else quote(name) for name in self._schema.names
        ]
        eligible = [f"{quote(name)} is not null" for name in self._header.entity]
        eligible += [f"isfinite({MATURES_AT})", f"not {_before_as_of(MATURES_AT, label.spine.types[MATURES_AT])}"]
        relation = f"(select {', '.join(columns)} from {typed('__rows', rows.schema + _NUMBERED)})"
        with blamed_on(label.path):
            table = database.table(
                f"from {relation} where {' and '.join(eligible)}", __rows=rows.numbered(rows.schema.names)
            )
        self.eligible = Rows(table, self._schema)
        """The spine, for the rows that can have this label at all."""

    def columns(self, values: pa.Table) -> pa.Table:
        """The label's columns for all the rows, from what its query gave the eligible ones."""
        label, answers = self._label, side_by_side([self.eligible.table, values])
        relation = typed("__answers", self._schema + label.values)
        with blamed_on(label.path):
            if label.is_time_to_event:
                self._require_known_endings(relation, answers)
            columns = self._time_to_event() if label.is_time_to_event else self._plain()
            sql = f"select {', '.join(columns)} from range({len(self._rows)}) as r(n) left join {relation} as a"
            table = self._database.table(f"{sql} on a.{ROW} = r.n order by r.n", __answers=answers)
        types = dict(label.values.columns)
        return for_users(table, Schema(tuple((name, types.get(name, "")) for name in label.columns)))

    def _status(self, ineligible: str, otherwise: str) -> str:
        return f"""case
            when a.{ROW} is null or {ineligible} then 'ineligible'
            when {MATURES_AT} >= {self._end} then 'immature'
            when {MATURES_AT} >= {self._next_start} then 'purged'
            {otherwise}
            else 'observed'
        end"""

    def _plain(self) -> list[str]:
        columns = []
        for name in self._label.values.names:
            status = self._status("false", f"when a.{quote(name)} is null then 'missing'")
            columns += [f"case when {status} = 'observed' then a.{quote(name)} end", status]
        return columns

    def _time_to_event(self) -> list[str]:
        codes, types = self._header.event_codes, self._label.spine.types | self._label.values.types
        day = "::date" if types[MATURES_AT] == DATE else ""
        # Follow-up also stops where a model fitted at the time would have had to stop.
        barrier = f"least({self._next_start}, {self._end})"
        ended = f"coalesce({ENDED_AT}{day} <= {MATURES_AT} and {ENDED_AT} < {barrier}, false)"
        arms = " ".join(f"when {literal(name)} then {code}" for name, code in codes.items())
        code = f"if({ended}, case {ENDED_AS}::varchar {arms} end, 0)"
        lost = f"{ended} and {code} = 0 and {ENDED_AT} < {MATURES_AT}"
        status = self._status(_before_as_of(ENDED_AT, types[ENDED_AT]), f"when {lost} then 'censored'")
        stop = f"least(case when {ended} then {ENDED_AT} end, {MATURES_AT}, {barrier})"
        days = f"greatest(epoch_us({stop}) - epoch_us({AS_OF}), 0) / 86400e6"
        return [
            f"case when {status} = 'observed' then {code} = 1 end",
            status,
            f"case when {status} <> 'ineligible' then {days} end",
            f"case when {status} <> 'ineligible' then {code} end::integer",
        ]

    def _require_known_endings(self, relation: str, answers: pa.Table) -> None:
        codes = self._header.event_codes
        unknown = f"coalesce({ENDED_AS}::varchar not in ({', '.join(map(literal, codes))}), true)"
        shown = quoted((*self._header.entity, AS_OF, ENDED_AT, ENDED_AS))
        if found := self._database.examples(
            f"select {shown} from {relation} where {ENDED_AT} is not null and {unknown}", __answers=answers
        ):
            cure = "Name every ending in `event`, `competing` or `censoring`."
            raise DataError(f"{self._label.path}: `{ENDED_AS}` must be one of {listed(codes)}. {cure}{found}")


def _before_as_of(name: str, type: str) -> str:
    """A DATE is some time that day, so it is not before any time of the same day."""
    return f"({name} < {AS_OF}{'::date' * (type == DATE)})"
