"""Apply a promoted model to new rows, through the definitions that it was validated with."""

import datetime as dt
import logging
import math
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from featurestore.compiler.workspace import Workspace
from featurestore.definitions.catalog import AS_OF, fold, is_number
from featurestore.diagnostics.findings import Rejected
from featurestore.engine.checks import Checks
from featurestore.engine.compiled import CompiledDataset
from featurestore.engine.features import FeatureRunner
from featurestore.engine.requests import requested_rows, with_values
from featurestore.engine.rows import Rows
from featurestore.engine.sources import Sources
from featurestore.engine.tables import for_users, side_by_side
from featurestore.errors import Error, counted, listed
from featurestore.evaluation import artifacts
from featurestore.evaluation.cohort import start_of
from featurestore.evaluation.records import LARGE_RISE, Run
from featurestore.inputs.frames import FRAME, selected_columns
from featurestore.release.contests import changed_since
from featurestore.snapshots.manifest import definitions_of
from featurestore.snapshots.rows import check_rows, rows_in_order
from featurestore.snapshots.serving import features_for
from featurestore.storage.arrays import Array, micros
from featurestore.storage.database import blamed_on

log = logging.getLogger("featurestore")
_A_DAY = dt.timedelta(days=1)


class Scorer:
    def __init__(self, workspace: Workspace, run: Run, dataset: CompiledDataset) -> None:
        if changed := changed_since(run, definitions_of(dataset)):
            cure = "Undo the change, or evaluate and promote a new model."
            raise Error(
                f"Since run {run.number} was validated, there is a change in {listed(changed)}, or in what that "
                f"reads. {cure}"
            )
        self._workspace, self._run, self._dataset = workspace, run, dataset
        self._features = [feature for feature in dataset.features if feature.name in run.versions]
        self._model = artifacts.load_model(workspace.state, run, workspace.settings.models.trusted)
        is_frozen = run.calendar["history"] == "frozen"
        self._history_through = dt.date.fromisoformat(run.calendar["splits"]["train"][1]) if is_frozen else None

    def given(self, rows: Any) -> Any:
        """The rows, a frame or a file, with the predictions added."""
        frame, label = self._workspace.read_table(rows, "") if isinstance(rows, str | os.PathLike) else (rows, FRAME)
        own = [name for name in self._dataset.outputs.names if name in map(fold, self._model.encodings)]
        needed = {name: f"`{feature.name}`" for feature in self._features for name in feature.spine.names}
        table = selected_columns(frame, dict.fromkeys((AS_OF, *own), "the model") | needed, label)
        requested = requested_rows(self._workspace.database, table, {AS_OF: "the model"} | needed, label)
        table = self._with_features(table, requested, label) if self._features else table
        try:
            scores = self._scored(table, requested.table[AS_OF], table.select([]))
        except Error as error:
            raise Error(f"{label}: {error}") from None
        return with_values(frame, scores)

    def of_dataset(self, since: dt.date | None) -> pa.Table:
        """Its own rows from that day on or, by default, those that came after the model's `data_through`."""
        dataset, sources = self._dataset, Sources(self._workspace.database)
        since = since or dt.date.fromisoformat(self._run.calendar["data_through"]) + _A_DAY
        with blamed_on(dataset.path):
            every = rows_in_order(dataset, checks := Checks(sources, None))
            check_rows(dataset, every, sources.database)
        rows = Rows(every.table.slice(int(np.searchsorted(micros(every.table[AS_OF]), start_of(since)))), every.schema)
        if not len(rows):
            raise Error(
                f"`{dataset.name}` has no rows from {since} on. "
                "Refresh the data, give an earlier --since, or give --rows."
            )
        checks.before_running(dataset, rows)
        values = FeatureRunner(rows, Checks(sources, self._history_through)).values(self._features)
        own = for_users(rows.table.select(dataset.outputs.names), dataset.outputs)
        table = side_by_side([own, *(for_users(v, f.values) for v, f in zip(values, self._features, strict=True))])
        return self._scored(table, rows.table[AS_OF], own)

    def _with_features(self, table: pa.Table, rows: Rows, label: str) -> pa.Table:
        try:
            names = [feature.name for feature in self._features]
            with_features: pa.Table = features_for(self._workspace, table, names, self._history_through)
        except Rejected:
            # The definitions are proved for the dataset's own rows, so the fault lies with these.
            wanted = {name: type for feature in self._features for name, type in feature.spine.types.items()}
            unlike = [
                f"`{name}` is {type}, and in the dataset it is {wanted[name]}"
                for name, type in rows.schema.types.items()
                if type != wanted.get(name, type) and not (is_number(type) and is_number(wanted[name]))
            ]
            if not unlike:
                raise
            raise Error(f"{label}: {'; '.join(unlike)}. Correct the values, or convert the column.") from None
        return with_features

    def _scored(self, predictors: pa.Table, as_of: pa.ChunkedArray, shown: pa.Table) -> pa.Table:
        predictions = self._model.predict(predictors)
        for doubt in (*self._out_of_time(micros(as_of)), *self._unlike_what_was_validated(predictors)):
            log.warning("%s", doubt)
        return artifacts.stamped(shown, predictions, self._run)

    def _out_of_time(self, as_of: Array) -> Iterator[str]:
        through, due = self._run.model.fitted_through, self._run.due
        if through and (early := int((as_of < start_of(through + _A_DAY)).sum())):
            yield f"The model learnt from data through {through}, so do not measure it by {counted(early, 'row')} here."
        if late := int((as_of >= start_of(due + _A_DAY)).sum()):
            yield f"The model was due to be evaluated again after {due}, which is before {counted(late, 'row')} here."

    def _unlike_what_was_validated(self, predictors: pa.Table) -> Iterator[str]:
        for name, values in self._model.unseen(predictors).items():
            yield f"The model never saw `{name}` be {listed(values, most=5)}. Check the spelling."
        rows, columns = len(predictors), {fold(name): predictors[name] for name in predictors.column_names}
        emptier = [
            name
            for name, then in self._run.mixes[1].missing.items()
            if rows
            and name in self._model.encodings
            and columns[fold(name)].null_count / rows - then > LARGE_RISE + 3 * math.sqrt(then * (1 - then) / rows)
        ]
        if emptier:
            yield (
                f"Far more values of {listed(emptier, most=5)} are missing than when the model was validated. "
                "Check that the data is fresh, and that it has these entities."
            )
