"""A snapshot, opened for evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from featurestore.definitions.catalog import fold
from featurestore.errors import Error, did_you_mean
from featurestore.evaluation.cohort import Cohort, cohort_of, is_numeric, spelt
from featurestore.evaluation.fitting import Recipe
from featurestore.storage.digests import digest

NOT_SERVED = "its feature is not available at serving time"


@dataclass(frozen=True)
class Study:
    manifest: dict[str, Any]
    table: pa.Table

    @property
    def dataset(self) -> str:
        return str(self.manifest["dataset"])

    @property
    def splits(self) -> dict[str, list[str]]:
        return dict(self.manifest["calendar"]["splits"])

    def named(self, *roles: str) -> list[str]:
        return [column["name"] for column in self.manifest["columns"] if column["role"] in roles]

    def column(self, name: str) -> dict[str, Any]:
        own = spelt(self.table, name, f"`{self.dataset}`")
        return next(dict(column) for column in self.manifest["columns"] if column["name"] == own)

    def labels(self, name: str | None) -> list[str]:
        """The label columns that a model can be fitted to: all, the one named, or those of the definition named."""
        if not (every := self.named("label")):
            raise Error(f"`{self.dataset}` has no label to evaluate. Add `labels=[...]` to its header.")
        chosen = [own for own in every if name and fold(name) == fold(own)]
        chosen = chosen or [own for own in every if name in (None, self.column(own)["definition"])]
        if not chosen:
            raise Error(f"`{self.dataset}` has no label `{name}`. {did_you_mean(name or '', every)}")
        if not (usable := [own for own in chosen if is_numeric(self.table[own].type)]):
            raise Error(
                f"`{chosen[0]}` is neither a yes or a no, nor a number. Give each of its classes a label of its own."
            )
        return usable

    def cohort(self, label: str) -> Cohort:
        return cohort_of(self.table, self.manifest, label)

    def recipe(self, model: Any, encode: Mapping[str, str], offline_features: bool) -> tuple[Recipe, list[str]]:
        """How to fit, and the columns that are left out since they cannot be served."""
        asked = {}
        for name, encoding in encode.items():
            column = self.column(name)
            if not column["predictor"] and column["role"] not in ("entity", "key", "group"):
                raise Error(
                    f"`{name}` has the role {column['role']}, so it cannot be a predictor. Leave it out of --encode."
                )
            asked[column["name"]] = encoding
        columns = [column for column in self.manifest["columns"] if column["predictor"] or column["name"] in asked]
        withheld = [column["name"] for column in columns if not (column["served"] or offline_features)]
        return Recipe([column["name"] for column in columns if column["name"] not in withheld], model, asked), withheld

    def cluster(self, names: Sequence[str]) -> list[str]:
        """What is resampled whole: the columns named, or else the dataset's group, or else its key."""
        chosen = names or self.manifest["calendar"]["group"] or self.named("key")
        return [self.column(name)["name"] for name in chosen]

    def identity(self) -> list[str]:
        """The columns that tell rows apart, or that at least decide their features."""
        return (
            self.named("key", "as_of")
            if self.named("key")
            else self.named("entity", "group", "as_of", "time", "attribute")
        )

    def features_of(self, columns: Sequence[str]) -> dict[str, list[str]]:
        """The features that give any of these columns, each with all of its own."""
        given = [column for column in self.manifest["columns"] if column["role"] == "feature"]
        used = [column["definition"] for column in given if column["name"] in columns]
        return {name: [column["name"] for column in given if column["definition"] == name] for name in used}


def version_of(definitions: Mapping[str, Any], name: str) -> str:
    """Of a manifest's definition and all that it reads, without the data. Of a dataset, only its query counts."""
    if not (definition := definitions.get(name)):
        return "absent"
    own = definition["sql" if definition["kind"] == "dataset" else "hash"]
    return digest(own, [version_of(definitions, read) for read in definition["reads"]])[:12]
