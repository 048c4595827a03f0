"""A snapshot's rows as one label sees them: who they are, what came of them, and when that was known."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from featurestore.definitions.catalog import AS_OF, fold
from featurestore.definitions.durations import DAY, parse_duration
from featurestore.errors import Error, counted, did_you_mean
from featurestore.metrics.arguments import Floats, Mask
from featurestore.metrics.follow_up import FollowUp
from featurestore.storage.arrays import Array, micros

_EPOCH = dt.date(1970, 1, 1)


@dataclass(frozen=True)
class Cohort:
    """Some rows of a table. `facts` is indexed by their numbers in it, rising, and has times in microseconds.

    Its columns are `as_of`, `start` (the earliest `as_of` of the row's group), `known_at` (when its label has matured),
    `split`, `status` and `outcome`, and for a time-to-event label `days` and `event`.
    """

    label: str
    table: pa.Table
    facts: pd.DataFrame
    is_binary: bool

    def __len__(self) -> int:
        return len(self.facts)

    def __getitem__(self, fact: str) -> Array:
        values: Array = self.facts[fact].to_numpy()
        return values

    @property
    def is_time_to_event(self) -> bool:
        return "event" in self.facts

    def where(self, mask: Mask) -> Cohort:
        return replace(self, facts=self.facts[mask])

    def having(self, fact: str, *values: str) -> Mask:
        mask: Mask = self.facts[fact].isin(values).to_numpy()
        return mask

    def split(self, name: str) -> Cohort:
        return self.where(self.having("split", name))

    def columns(self, names: Sequence[str]) -> pa.Table:
        chosen = np.zeros(len(self.table), bool)
        chosen[self.facts.index] = True
        return self.table.select(names).filter(chosen)

    @cached_property
    def usable(self) -> Cohort:
        """The rows that tell something. A time-to-event row does so even if its follow-up was cut short."""
        told = ~self.having("status", "ineligible") if self.is_time_to_event else self.having("status", "observed")
        return self.where(told)

    @cached_property
    def lost(self) -> Mask:
        """Of usable rows, those whose outcome is unknown."""
        unfinished = ~self.having("status", "observed")
        return unfinished & (self["event"] == 0) if self.is_time_to_event else unfinished

    @cached_property
    def follow_up(self) -> FollowUp | None:
        if not self.lost.any():
            return None
        # A barrier hides what happens at its own instant, so those whom it stops leave before that.
        stopped = self.lost & self.having("status", "purged", "immature")
        return FollowUp(np.where(stopped, np.nextafter(self["days"], -1), self["days"]), self.lost)

    @cached_property
    def weights(self) -> Floats:
        return self.follow_up.weights() if self.follow_up else np.ones(len(self))

    @property
    def mean(self) -> float:
        return float(np.average(self["outcome"], weights=self.weights))

    def why_unmeasurable(self) -> str | None:
        """Of usable rows."""
        if not len(self):
            return f"no row has an observed `{self.label}`"
        if self.lost.any() and not (self.having("status", "observed") & (self["event"] == 0)).any():
            return (
                f"follow-up does not support the horizon of `{self.label}`, since no row was followed all the way to it"
            )
        return None

    def known_by(self, origin: int) -> Cohort:
        """With only what a model fitted at that instant could have had of the labels."""
        facts = self.facts.copy()
        late = (facts.known_at > origin) & (facts.status != "ineligible")
        facts.loc[late, "status"] = "purged"
        if self.is_time_to_event:
            reach = (origin - facts.as_of) / DAY
            facts.loc[late & (facts.days >= reach), ["event", "outcome"]] = 0
            facts["days"] = np.minimum(facts.days, reach.clip(lower=0))
        else:
            facts.loc[late, "outcome"] = np.nan
        return replace(self, facts=facts)


def cohort_of(table: pa.Table, manifest: dict[str, Any], label: str) -> Cohort:
    as_of, values = table[spelt(table, AS_OF)], table[label]
    definition = next(column["definition"] for column in manifest["columns"] if column["name"] == label)
    facts = pd.DataFrame({"as_of": micros(as_of), "known_at": _known_at(table, manifest["labels"][definition])})
    facts["start"] = facts.as_of
    if group := manifest["calendar"]["group"]:
        facts["start"] = facts.as_of.groupby(group_codes(table.select([spelt(table, n) for n in group]))).transform(
            "min"
        )
    for fact, name in (("split", "split"), ("status", f"{label}__status")):
        facts[fact] = table[name].dictionary_encode().to_pandas()
    facts["status"] = facts.status.cat.set_categories(list({*facts.status.cat.categories, "purged"}))
    if manifest["labels"][definition]["event_codes"]:
        facts["days"], facts["event"] = (floats(table[f"{label}__{part}"]) for part in ("days", "event"))
        return Cohort(label, table, facts.assign(outcome=(facts.event == 1).astype(float)), True)
    facts["outcome"] = floats(values)
    if (unusable := (facts.status == "observed") & ~np.isfinite(facts.outcome)).any():
        raise Error(
            f"`{label}` is NaN or infinite in {counted(unusable.sum(), 'row')}. Make it NULL there, as with `nullif`."
        )
    is_flag = pa.types.is_integer(values.type) and facts.outcome.dropna().isin([0, 1]).all()
    return Cohort(label, table, facts, pa.types.is_boolean(values.type) or bool(is_flag))


def _known_at(table: pa.Table, label: dict[str, Any]) -> Array:
    """The first instant after `matures_at` or, for a DATE, after its day."""
    times = table[spelt(table, label["matures_at"] or AS_OF)]
    matures_at, is_date = micros(times), pa.types.is_date(times.type)
    if horizon := label["horizon"] and parse_duration(label["horizon"]):
        months_on = pd.DatetimeIndex(matures_at.view("M8[us]")) + pd.DateOffset(months=horizon.months)
        matures_at, is_date = months_on.as_unit("us").asi8 + horizon.fixed_micros, is_date and not horizon.micros
    return matures_at + (DAY if is_date else 1)


def group_codes(columns: pa.Table) -> Array:
    """A number for each combination of values. Rows that have none have nothing to do with each other."""
    frame = columns.to_pandas(types_mapper=pd.ArrowDtype)
    codes = frame.groupby(list(frame), dropna=False, sort=False).ngroup().to_numpy()
    return np.where(frame.isna().all(axis=1), -1 - np.arange(len(frame)), codes)


def is_numeric(type: pa.DataType) -> bool:
    kinds = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean, pa.types.is_duration
    return any(test(type) for test in kinds)


def floats(column: pa.ChunkedArray) -> Floats:
    """NULL is NaN, and a duration is in seconds."""
    if pa.types.is_duration(column.type):
        return floats(column.cast(pa.duration("us"), safe=False).cast(pa.int64())) / 1e6
    return np.array(column.cast(pa.float64(), safe=False))


def spelt(table: pa.Table, name: str, holder: str = "The snapshot") -> str:
    """The table's own spelling of a name."""
    names: dict[str, str] = {fold(own): own for own in table.column_names}
    if fold(name) not in names:
        raise Error(f"{holder} has no column `{name}`. {did_you_mean(name, table.column_names)}")
    return names[fold(name)]


def day_of(instant: int) -> dt.date:
    return _EPOCH + dt.timedelta(days=int(instant) // DAY)


def start_of(day: dt.date | str) -> int:
    return (dt.date.fromisoformat(str(day)) - _EPOCH).days * DAY
