"""Evaluate or backtest a snapshot, and record what was found."""

import datetime as dt
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from featurestore.compiler.workspace import Workspace
from featurestore.definitions.catalog import fold
from featurestore.engine.compiled import CompiledDataset
from featurestore.errors import Error
from featurestore.evaluation import artifacts
from featurestore.evaluation.backtesting import backtest
from featurestore.evaluation.evaluating import Evaluation, Reporting
from featurestore.evaluation.ledger import Ledger
from featurestore.evaluation.matching import given_predictions
from featurestore.evaluation.records import Backtest, Run
from featurestore.evaluation.study import Study
from featurestore.metrics.arguments import require_share
from featurestore.snapshots.snapshot import Snapshot
from featurestore.snapshots.unpurged import without_purging
from featurestore.storage.digests import digest

log = logging.getLogger("featurestore")


@dataclass(frozen=True)
class Fitting:
    model: Any
    encode: Mapping[str, str]
    offline_features: bool


class Operations:
    def __init__(
        self, workspace: Workspace, ledger: Ledger, dataset: CompiledDataset, snapshot: Snapshot, label: str | None
    ) -> None:
        self._workspace, self._ledger = workspace, ledger
        self._study = Study(snapshot.manifest, snapshot.to_arrow())
        self._labels = self._study.labels(label)
        self._unpurged = Study(snapshot.manifest, without_purging(workspace, dataset, self._study.table))

    def evaluate(self, fitting: Fitting, reporting: Reporting, predictions: Any) -> list[Run]:
        require_share(reporting.top)
        study, (recipe, withheld) = self._study, self._study.recipe(**vars(fitting))
        given = None if predictions is None else self._workspace.read_table(predictions, "The predictions")
        runs = []
        for evaluation in self._feasible(
            reporting, shares_one_column=bool(given and artifacts.PREDICTION in map(fold, given[0].column_names))
        ):
            if given:
                model, (values, card) = (
                    None,
                    given_predictions(self._workspace.database, evaluation.rows, study.identity(), *given),
                )
            else:
                model, card = evaluation.fitted(recipe, withheld)
                values = model.predict_rows(evaluation.rows)
            run = evaluation.run(card, values, model, self._unpurged.cohort(evaluation.cohort.label))
            state = self._workspace.state
            draft = state.make(state.scratch() / run.folder)
            artifacts.save(draft, run, artifacts.stamped(evaluation.rows.columns(study.identity()), values, run), model)
            state.publish(draft, state.runs / run.folder)
            runs.append(self._ledger.record_run(run))
        return runs

    def _feasible(self, reporting: Reporting, shares_one_column: bool) -> list[Evaluation]:
        """One label that cannot be evaluated does not stop the others."""
        if shares_one_column and len(self._labels) > 1:
            raise Error(f"`{self._study.dataset}` has several labels. Say which one `prediction` is for, with --label.")
        evaluations, failures = [], []
        for label in self._labels:
            try:
                evaluations.append(Evaluation(self._study, label, reporting))
            except Error as error:
                failures.append(error)
        if not evaluations:
            raise failures[0]
        for failure in failures:
            log.warning("%s", failure)
        return evaluations

    def backtest(
        self, fitting: Fitting, origins: Sequence[dt.date], cluster: Sequence[str], final: bool
    ) -> list[Backtest]:
        recipe, backtests = self._study.recipe(**vars(fitting))[0], []
        for label in self._labels:
            backtests.append(backtest(self._study, self._unpurged.cohort(label), recipe, origins, cluster, final))
            self._ledger.record_backtest(backtests[-1], digest(self._study.manifest["id"], repr(recipe))[:12])
        return backtests
