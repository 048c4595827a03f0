"""Two models, on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from featurestore.compiler.workspace import Workspace
from featurestore.definitions.durations import DAY
from featurestore.errors import Error
from featurestore.evaluation import artifacts
from featurestore.evaluation.assessing import Assessor
from featurestore.evaluation.cohort import Cohort, start_of
from featurestore.evaluation.evaluating import with_predictions
from featurestore.evaluation.matching import matched
from featurestore.evaluation.records import Figure, Run
from featurestore.evaluation.study import Study, version_of
from featurestore.metrics.arguments import Floats
from featurestore.snapshots.snapshot import Snapshot


class NotComparable(Error):
    pass


@dataclass(frozen=True)
class Comparison:
    runs: list[Run]
    advantages: dict[int, Figure]
    """For each run after the first, by how much its mean squared error is below the first's."""


def compare(workspace: Workspace, runs: Sequence[Run]) -> Comparison:
    first, *others = runs
    if not others:
        raise Error("Give at least two runs to compare, as in `featurestore runs --compare 1 2`.")
    for run in others:
        _require_alike(first, run)
    study, rows = _measured(workspace, first)
    advantages = {}
    for run in others:
        own = _measured(workspace, run)[1]
        identity = [name for name in study.identity() if name in own.table.column_names]
        alike = (np.array_equal(own.usable[fact], rows.usable[fact]) for fact in ("as_of", "outcome"))
        if not (all(alike) and own.usable.columns(identity) == rows.usable.columns(identity)):
            raise NotComparable(
                f"Runs {first.number} and {run.number} were measured on different rows or outcomes. "
                "Evaluate both on today's data."
            )
        advantages[run.number] = Assessor(run.baseline, run.cluster).advantage(own.usable, rows.usable["prediction"])
    return Comparison(list(runs), advantages)


def _require_alike(first: Run, other: Run) -> None:
    def terms(run: Run) -> dict[str, object]:
        return {
            "labels": run.label,
            "horizons": run.horizon,
            "label definitions": run.label_version,
            "calendars": {key: value for key, value in run.calendar.items() if key != "history"},
            "reported splits": run.split,
        }

    for (what, ours), theirs in zip(terms(first).items(), terms(other).values(), strict=True):
        if ours != theirs:
            how = "with `--final`, or both without" if what == "reported splits" else "under one dataset"
            cure = f"Their figures answer different questions. Evaluate both {how}."
            raise NotComparable(
                f"Runs {first.number} and {other.number} have different {what}: {ours} and {theirs}. {cure}"
            )


def _study(workspace: Workspace, run: Run) -> Study:
    snapshot = Snapshot.open(workspace.state.snapshots / run.snapshot_id)
    return Study(snapshot.manifest, snapshot.to_arrow())


def _measured(workspace: Workspace, run: Run) -> tuple[Study, Cohort]:
    study = _study(workspace, run)
    return study, with_predictions(study.cohort(run.label).split(run.split), artifacts.predicted(workspace.state, run))


def against_incumbent(workspace: Workspace, run: Run, incumbent: Run) -> tuple[Figure, int]:
    """The run's advantage on those of its rows that are out of time for both, and how many they are."""
    if incumbent.label_version != run.label_version:
        raise NotComparable("the label has changed since")
    study, rows = _measured(workspace, run)
    assert incumbent.model.fitted_through
    rows = rows.where(rows["start"] >= start_of(incumbent.model.fitted_through) + DAY).usable
    if rows.why_unmeasurable():
        raise NotComparable(
            f"it learnt from data through {incumbent.model.fitted_through}, which leaves no later rows to measure"
        )
    return Assessor(run.baseline, run.cluster).advantage(
        rows, _incumbents_view(workspace, incumbent, study, rows)
    ), len(rows)


def _incumbents_view(workspace: Workspace, incumbent: Run, study: Study, rows: Cohort) -> Floats:
    """Its predictions: from the rows' snapshot if that has its features unchanged, or else from its own."""
    model = artifacts.load_model(workspace.state, incumbent, workspace.settings.models.trusted)
    has_columns = set(model.encodings) <= set(study.table.column_names)
    if has_columns and not changed_since(incumbent, study.manifest["definitions"]):
        return model.predict_rows(rows)
    own = _study(workspace, incumbent)
    identity = [name for name in own.identity() if name in study.identity()]
    try:
        theirs = matched(
            workspace.database, rows.columns(identity), own.table, model.predict(own.table), "Its snapshot"
        )
    except Error:
        raise NotComparable("its features have changed, and its rows have no key to match them by") from None
    if np.isnan(theirs).any():
        raise NotComparable("its features have changed, and its own snapshot does not have all these rows")
    return theirs


def changed_since(run: Run, definitions: dict[str, object]) -> list[str]:
    """Of the definitions that a run rests on, those that are not as they were."""
    return [name for name, version in run.versions.items() if version_of(definitions, name) != version]
