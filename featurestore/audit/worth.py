"""What a leak is worth: how well a model seems to do with the feature as written, and how well with its replay."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from featurestore.audit.report import Worth
from featurestore.audit.sampling import Effort
from featurestore.audit.stage import NUMBER, Cutoff, Histories, Stage, new_name
from featurestore.audit.values import Row
from featurestore.compiler.shapes import SPLIT
from featurestore.definitions.catalog import AS_OF, BOOLEAN, is_number
from featurestore.definitions.sql import quote
from featurestore.engine.checks import Checks
from featurestore.engine.compiled import CompiledDataset, CompiledFeature
from featurestore.engine.features import FeatureRunner
from featurestore.engine.rows import Rows
from featurestore.engine.tables import for_users, side_by_side
from featurestore.errors import Error
from featurestore.evaluation.assessing import Assessor
from featurestore.evaluation.cohort import Cohort
from featurestore.evaluation.evaluating import with_predictions
from featurestore.evaluation.fitting import fit, held_back, why_unfit
from featurestore.evaluation.records import Assessment
from featurestore.evaluation.study import Study
from featurestore.snapshots.labels import Labeller
from featurestore.snapshots.manifest import describe
from featurestore.storage.arrays import to_arrow
from featurestore.storage.database import typed
from featurestore.storage.parallel import in_parallel

log = logging.getLogger("featurestore")
MOST_ROWS = 2000
"""Each is replayed on its own, which takes some milliseconds."""


class Appraisal:
    """On a sample of train and validation. The test split is never opened."""

    def __init__(self, histories: Histories, dataset: CompiledDataset, rows: Rows, effort: Effort) -> None:
        self._histories, self._database, self._dataset = histories, histories.database, dataset
        usable = np.flatnonzero(
            np.isin(np.array(rows.table[SPLIT]), ["train", "validation"]) | (not dataset.header.splits)
        )
        chosen = np.sort(np.random.default_rng(abs(effort.seed)).permutation(usable)[:MOST_ROWS])
        self._rows, self._table = Rows(rows.table.take(to_arrow(chosen)), rows.schema), new_name("sample")
        self._database.execute(
            f"create table {self._table} as select *, row_number() over () - 1 as {NUMBER} from "
            f"{typed('__rows', rows.schema)}",
            __rows=self._rows.table,
        )

    def worths(self, leaky: Sequence[CompiledFeature]) -> Iterator[Worth]:
        dataset, manifest = self._dataset, describe(self._dataset)
        others = [for_users(self._rows.table, self._rows.schema), *map(self._label, dataset.labels)]
        written = {feature: self._values(feature, replayed=False) for feature in dataset.features}
        for feature in leaky:
            log.info("Weighing the leak in %s", feature.name)
            replayed = written | {feature: self._values(feature, replayed=True)}
            studies = [Study(manifest, side_by_side([*others, *values.values()])) for values in (written, replayed)]
            for label in studies[0].labels(None):
                before, after = (_measure(study, label) for study in studies)
                name, metric = ("ROC-AUC", "roc_auc") if "roc_auc" in before.figures else ("RMSE", "rmse")
                as_written, rewound = (found.figures[metric].to_dict() for found in (before, after))
                yield Worth(
                    dataset.name, feature.name, label, name, as_written, rewound, f"{before.name}: {before.support}"
                )

    def _label(self, label: CompiledFeature) -> pa.Table:
        labeller = Labeller(self._database, label, self._dataset.header, self._rows)
        checks = Checks(self._histories.sources, self._dataset.header.data_through)
        return labeller.columns(*FeatureRunner(labeller.eligible, checks).values([label]))

    def _values(self, feature: CompiledFeature, replayed: bool) -> pa.Table:
        stage = Stage(self._histories, feature, self._dataset.header.history_through, self._table)
        numeric = {name: is_number(type) or type == BOOLEAN for name, type in feature.values.columns}
        columns = ", ".join(f"v.{quote(name)}::{'double' if is_so else 'varchar'}" for name, is_so in numeric.items())
        on = " and ".join(f"r.{quote(name)} is not distinct from v.{quote(name)}" for name in feature.spine.names)
        sql = f"select distinct on ({NUMBER}) {columns} from {self._table} as r left join {stage.result} as v on {on}"

        def alone(row: Row) -> Row:
            return stage.run(f"{sql} where {NUMBER} = {row[0]}", Cutoff.at(row[1]), row[0])[0]

        times = self._database.execute(f"select {NUMBER}, {AS_OF}::timestamp from {self._table} order by {NUMBER}")
        rows = in_parallel(alone, times) if replayed else stage.run(f"{sql} order by {NUMBER}")
        types = {name: pa.float64() if is_so else pa.large_string() for name, is_so in numeric.items()}
        return pa.table(
            {name: pa.array([row[place] for row in rows], type) for place, (name, type) in enumerate(types.items())}
        )


def _measure(study: Study, label: str) -> Assessment:
    cohort = study.cohort(label).usable
    parts: tuple[Cohort, Cohort] = cohort.split("train"), cohort.split("validation")
    train, later = parts if "validation" in study.splits or not len(cohort) else held_back(cohort)
    if reason := why_unfit(train) or why_unfit(later):
        raise Error(f"The leak cannot be weighed, since in the sample {reason}. Check the label and the splits.")
    model = fit(study.recipe("auto", {}, offline_features=True)[0], train)
    name = "validation" if "validation" in study.splits else "the latest fifth of train"
    return Assessor(train.mean, study.cluster(())).assess(name, with_predictions(later, model.predict_rows(later)))[0]
