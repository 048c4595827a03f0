"""Draft a project from one file of data."""

import datetime as dt
import json
import re
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sqlglot import exp

from featurestore.compiler.workspace import open_workspace
from featurestore.definitions.catalog import DATE
from featurestore.definitions.definition import RawInput, ReadOptions
from featurestore.definitions.headers import BadArgument, read_arguments
from featurestore.definitions.sql import DIALECT, quote
from featurestore.errors import Error
from featurestore.starter import require_vacant, write_files
from featurestore.starter.profiling import Column, Profile, Profiler
from featurestore.storage.database import blamed_on


def write_draft(folder: Path, data: Path, options: Mapping[str, Any]) -> None:
    """`options` are as for `seed`."""
    seed = folder / "seeds" / data.name
    is_there = seed.exists() and data.exists() and seed.samefile(data)
    require_vacant([folder / "sql", *[seed] * (not is_there)])
    name = re.sub(r"\W+", "_", data.name.partition(".")[0]).strip("_").lower() or "events"
    files = _Draft(name, _profile(data, options), data.name, options).files()
    if not is_there:
        seed.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(data, seed)
    write_files(folder, files)


def _profile(data: Path, options: Mapping[str, Any]) -> Profile:
    if not data.is_file():
        raise Error(f"There is no file {data}. Give the path of a file of data, such as CSV or Parquet.")
    try:
        raw = RawInput("file", str(data.resolve()), read_arguments(ReadOptions, "--option", dict(options)))
        with tempfile.TemporaryDirectory() as empty, open_workspace(Path(empty), {}, {}, brought=data) as workspace:
            table = workspace.inputs.open("", raw, inclusive=False)
            with blamed_on(str(data)):
                return Profiler(workspace.database, table.relation, table.schema).profile()
    except BadArgument as bad:
        raise Error(f"{bad.message} {bad.help}") from None
    except Error as error:
        cause = str(error) if data.name in str(error) else f"{data}: {error}"
        raise Error(cause + ' `init` takes an option as in --option NAME="VALUE".' * ('="' in cause)) from None


class _Draft:
    def __init__(self, name: str, profile: Profile, file_name: str, options: Mapping[str, Any]) -> None:
        self._name, self._profile, self._file_name, self._options = name, profile, file_name, options
        self._key = profile.key.name if profile.key else "row_id"
        self._clock = next(iter(profile.outcomes), None)
        self._history = f"{profile.entity.name.removesuffix('_id') if profile.entity else name}_history"
        wait = "late" if profile.due else f"within_{profile.usual_wait}_days"
        self._label = self._clock and f"{_verb(self._clock)}_{wait}"

    def files(self) -> dict[Path, str]:
        texts = {
            f"sources/{self._name}": self._source(),
            f"features/{self._history}": self._feature(),
            f"datasets/{self._name}_training": self._dataset(),
        }
        texts |= {f"labels/{self._label}": self._labelling(self._clock)} if self._clock else {}
        return {Path(f"sql/{path}.sql"): "\n".join(lines) + "\n" for path, lines in texts.items()}

    def _source(self) -> list[str]:
        profile = self._profile
        options = dict(self._options) | ({} if profile.key else {"row_number": self._key})
        arguments = "".join(f", {name}={_text(value)}" for name, value in options.items())
        outcomes = {clock.name: [column.name for column in own] for clock, own in profile.outcomes.items()}
        columns = [self._key] * (not profile.key) + [_selected(column) for column in profile.columns]
        return [
            "-- A draft: check each clock. A fact must be known with its row, and never be changed afterwards.",
            *["-- By its name, this event time is an outcome's. If so, compute when the row began, and use that."]
            * profile.event_is_doubtful,
            "{{ source(",
            f"    key={_text(self._key)},",
            f"    event_time={_text(profile.event.name)},",
            f"    facts={_text([column.name for column in profile.facts])},",
            f"    outcomes={_text(outcomes)},",
            ") }}",
            *["-- These cannot be read until you list them, in `facts` or under their clock in `outcomes`:"]
            * bool(profile.doubts),
            *(f"--   {column.name}: {why}." for column, why in profile.doubts.items()),
            *_select(columns),
            f"from {{{{ seed({_text(self._file_name)}{arguments}) }}}}",
            *[
                f"-- {profile.undated:,} rows have no time, and are left out.",
                f"where {_stored(profile.event)} is not null",
            ]
            * bool(profile.undated),
        ]

    def _feature(self) -> list[str]:
        profile, key, event = self._profile, _sql(self._key), _sql(self._profile.event.name)
        entity = [_sql(profile.entity.name)] if profile.entity else []
        values = [f"count(h.{key}) as earlier_rows"]
        values += (
            [f"avg(h.{_sql(profile.amount.name)}) as {_sql(f'earlier_mean_{profile.amount.name}')}"]
            if profile.amount
            else []
        )
        if clock := self._clock:
            known = f"filter (where {self._before(clock)})"
            wait = f"date_diff('day', h.{event}, h.{_sql(clock.name)})"
            values += [
                f"count(h.{key}) {known} as {_sql(f'earlier_{_verb(clock)}')}",
                f"avg({wait}) {known} as {_sql(f'mean_days_until_{_verb(clock)}')}",
            ]
        return [
            "-- What was known before each row.",
            f"{{{{ feature(entity={_text(profile.entity.name if profile.entity else [])}) }}}}",
            *_select([*(f"s.{name}" for name in entity), "s.as_of", *values]),
            "from {{ spine() }} as s",
            f"left join {{{{ ref({_text(self._name)}) }}}} as h",
            "    on " + " and ".join([*(f"h.{name} = s.{name}" for name in entity), self._before(profile.event)]),
            "group by all",
        ]

    def _before(self, clock: Column) -> str:
        return f"h.{_sql(clock.name)} < s.as_of{'::date' * (clock.type == DATE != self._profile.event.type)}"

    def _labelling(self, clock: Column) -> list[str]:
        profile, key = self._profile, _sql(self._key)
        maturity = f"matures_at={_text(profile.due.name)}" if profile.due else f'horizon="{profile.usual_wait} days"'
        # For each of: whether it matures on a day, and whether the clock is one.
        bounds = {(True, False): "::date <= s.matures_at", (False, True): " < s.matures_at::date"}
        bound = bounds.get(((profile.due or profile.event).type == DATE, clock.type == DATE), " <= s.matures_at")
        return [
            f"-- A guess at what to predict: whether {clock.name} comes {'too late' if profile.due else 'in time'}.",
            f"{{{{ label(entity={_text(self._key)}, {maturity}) }}}}",
            f"select s.{key}, s.as_of, h.{key} is {'null' if profile.due else 'not null'} as {_sql(self._label or '')}",
            "from {{ spine() }} as s",
            f"left join {{{{ ref({_text(self._name)}) }}}} as h",
            f"    on h.{key} = s.{key} and h.{_sql(clock.name)}{bound}",
        ]

    def _dataset(self) -> list[str]:
        profile, (first, test, last) = self._profile, self._profile.days
        splits = {"train": [first, test - dt.timedelta(days=1)], "test": [test, last]}
        columns = [
            _sql(self._key),
            f"{_sql(profile.event.name)} as as_of",
            *(_sql(fact.name) for fact in profile.facts),
        ]
        return [
            "-- Each row, predicted as it happens. Set data_through to the last day that the extract covers.",
            "{{ dataset(",
            f"    key={_text(self._key)},",
            f"    features={_text([self._history])},",
            *[f"    labels={_text([self._label])},"] * bool(self._label),
            *[f"    splits={_text(splits)},"] * (first < test),
            f"    data_through={_text(last)},",
            ") }}",
            *_select(columns),
            f"from {{{{ ref({_text(self._name)}) }}}}",
        ]


def _verb(clock: Column) -> str:
    return re.sub("_(date|at|time|on|ts)$", "", clock.name)


def _select(columns: Iterable[str]) -> list[str]:
    return ["select", ",\n".join(f"    {column}" for column in columns)]


def _selected(column: Column) -> str:
    value = _stored(column) + "::date" * (column.type == DATE)
    return value if value == _sql(column.name) else f"{value} as {_sql(column.name)}"


def _stored(column: Column) -> str:
    """A name that Jinja or a waiver could take for its own is written as a Jinja string."""
    return (
        f"{{{{ {_text(quote(column.stored))} }}}}" if re.search(r"[{}\r\n]|--", column.stored) else _sql(column.stored)
    )


def _sql(name: str) -> str:
    is_plain = exp.SAFE_IDENTIFIER_RE.match(name) and name.upper() not in DIALECT.tokenizer_class.KEYWORDS
    return name if is_plain and name.lower() not in DIALECT.generator_class.RESERVED_KEYWORDS else quote(name)


def _text(value: object) -> str:
    return json.dumps(value, default=str, ensure_ascii=False)
