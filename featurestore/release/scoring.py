"""Apply a promoted model to new rows, through the definitions that it was validated with."""

from __future__ import annotations

import datetime as dt
import logging
import os
from typing import Any

import numpy as np
import pyarrow as pa

from featurestore.compiler.workspace import Workspace
from featurestore.definitions.catalog import AS_OF, fold
from featurestore.engine.checks import Checks
from featurestore.engine.compiled import CompiledDataset
from featurestore.engine.features import FeatureRunner
from featurestore.engine.requests import requested_rows, with_values
from featurestore.engine.rows import Rows
from featurestore.engine.sources import Sources
from featurestore.engine.tables import for_users, side_by_side
from featurestore.errors import Error, listed
from featurestore.evaluation import artifacts
from featurestore.evaluation.cohort import start_of
from featurestore.evaluation.records import Run
from featurestore.inputs.frames import FRAME, selected_columns
from featurestore.release.contests import changed_since
from featurestore.snapshots.manifest import definitions_of
from featurestore.snapshots.rows import check_rows, rows_in_order
from featurestore.snapshots.serving import features_for
from featurestore.storage.arrays import micros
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
        as_of = requested_rows(self._workspace.database, table, {AS_OF: "the model"}, label).table[AS_OF]
        if names := [feature.name for feature in self._features]:
            table = features_for(self._workspace, table, names, self._history_through)
        return with_values(frame, self._scored(table, as_of, table.select([])))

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

    def _scored(self, predictors: pa.Table, as_of: pa.ChunkedArray, shown: pa.Table) -> pa.Table:
        through = self._run.model.fitted_through
        if through and (early := int((micros(as_of) < start_of(through + _A_DAY)).sum())):
            log.warning(
                "%s rows lie on or before %s, in the model's own past. Do not measure it by them.",
                f"{early:,}",
                through,
            )
        if late := int((micros(as_of) >= start_of((due := self._run.due) + _A_DAY)).sum()):
            log.warning("%s rows lie after %s, when the model was due to be evaluated again.", f"{late:,}", due)
        for name, values in self._model.unseen(predictors).items():
            log.warning("The model never saw `%s` be %s. Check the spelling.", name, listed(values, most=5))
        return artifacts.stamped(shown, self._model.predict(predictors), self._run)
