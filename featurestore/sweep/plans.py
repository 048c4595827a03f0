"""How a feature will run."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp

from featurestore.definitions.catalog import FeatureTable, Schema
from featurestore.definitions.definition import STORE
from featurestore.definitions.sql import quote
from featurestore.sweep.folds import SPINE, Fold, Pairing

SWEPT = "swept"
SWEPT_TABLE = f"{STORE}.{SWEPT}"


class Leftover(NamedTuple):
    """Something that joins pair by pair, on DuckDB."""

    reason: str
    change: str
    pairing: Pairing | None


@dataclass
class Plan:
    """`query` reads SWEPT_TABLE, which has the spine's columns, the folds' results and the values of `features`."""

    query: exp.Query
    spine: Schema
    folds: dict[tuple[Pairing, Fold], str] = field(default_factory=dict)
    features: dict[str, str] = field(default_factory=dict)
    """The prefix of each feature's columns."""
    types: dict[str, str] = field(default_factory=dict)
    """Of those added columns whose type Arrow might not keep."""
    row_wise: dict[str, str] | None = None
    """If each value is computed from its own row of SWEPT_TABLE alone: the SQL for it. Then `query` is not needed."""
    leftovers: list[Leftover] = field(default_factory=list)
    linear: set[Pairing] = field(default_factory=set)
    """Those that DuckDB too would join without forming every pair."""
    as_written: bool = False
    """Whether the plan is only to run the feature's own SQL."""

    def prefix_for(self, feature: FeatureTable) -> str:
        prefix = self.features.setdefault(feature.name, f"__feature{len(self.features)}.")
        self.types |= {prefix + name: type for name, type in feature.schema.types.items()}
        return prefix

    def note_type(self, sql: str, type: str) -> None:
        self.types[self.column_named_by(sql) or ""] = type

    @staticmethod
    def column_named_by(sql: str) -> str | None:
        """The added column that the SQL is, if it is nothing more."""
        found = re.fullmatch(f'"{SPINE}"\\."(__fold\\d+)"', sql)
        return found[1] if found else None

    def column_for(self, pairing: Pairing, fold: Fold) -> str:
        name = self.folds.setdefault((pairing, fold), f"__fold{len(self.folds)}")
        return f"{quote(SPINE)}.{quote(name)}"
