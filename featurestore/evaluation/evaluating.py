"""Fit on train, calibrate on calibration, and report on the split that comes after them."""

import datetime as dt
import logging
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import sklearn

from featurestore.errors import Error
from featurestore.evaluation import drift, slices
from featurestore.evaluation.assessing import SPARSE, Assessor, curves, rarer_class, support_of
from featurestore.evaluation.cohort import Cohort
from featurestore.evaluation.fitting import Model, Recipe, calibrated, fit, why_unfit
from featurestore.evaluation.records import ModelCard, Run
from featurestore.evaluation.study import NOT_SERVED, Study, version_of
from featurestore.metrics.arguments import Floats
from featurestore.registry.registry import now
from featurestore.snapshots.manifest import many_missing
from featurestore.storage.digests import digest

log = logging.getLogger("featurestore")
_SUGGEST = "`featurestore splits suggest` proposes dates."


@dataclass(frozen=True)
class Reporting:
    final: bool
    subgroups: Sequence[str]
    cluster: Sequence[str]
    top: float


def reported_split(study: Study, final: bool) -> str:
    """Test labels are for one final look."""
    split = "validation" if "validation" in study.splits and not final else "test"
    for needed in ("train", split):
        if needed not in study.splits:
            raise Error(f"`{study.dataset}` has no `{needed}` split. Add one to its header: {_SUGGEST}")
    return split


class Evaluation:
    """Of one label. Making one checks that it can be done, and looks at no outcome after train."""

    def __init__(self, study: Study, label: str, reporting: Reporting) -> None:
        self._study, self.cohort = study, study.cohort(label)
        self.split = reported_split(study, reporting.final)
        self.rows, self._train = self.cohort.split(self.split), self.cohort.split("train")
        self._require("train", why_unfit(self._train.usable))
        self._require(self.split, self.rows.usable.why_unmeasurable())
        self._assessor = Assessor(self._train.usable.mean, study.cluster(reporting.cluster), reporting.top)
        self._subgroups = [study.column(name)["name"] for name in reporting.subgroups or study.manifest["subgroups"]]
        self._cautions = [text for name, text in many_missing(study.manifest).items() if name == self.cohort.label]

    def _require(self, split: str, reason: str | None) -> None:
        if reason:
            statuses = self.cohort.split(split).facts.status.value_counts()
            found = ", ".join(f"{count:,} {status}" for status, count in statuses.items() if count) or "no rows"
            where = "`{}` ({} to {}, with {})".format(split, *self._study.splits[split], found)
            raise Error(f"{self._study.dataset}: in {where}, {reason}. Check the label, or widen the split: {_SUGGEST}")

    def fitted(self, recipe: Recipe, withheld: Sequence[str]) -> tuple[Model, ModelCard]:
        log.info("Fitting %s", self.cohort.label)
        model, last_split = fit(recipe, self._train.usable), "train"
        # Calibration comes after validation, so a model that is judged on validation cannot have had it.
        if self.cohort.is_binary and self.split == "test" and "calibration" in self._study.splits:
            if reason := why_unfit(rows := self.cohort.split("calibration").usable):
                self._cautions.append(f"The model is not calibrated: in `calibration`, {reason}.")
            else:
                model, last_split = calibrated(model, rows), "calibration"
                if (rare := rarer_class(support_of(rows))) < SPARSE:
                    self._cautions.append(f"Calibration rests on only {rare} rows of the rarer class.")
        names = list(self._study.splits)
        next_start = dt.date.fromisoformat(self._study.splits[names[names.index(last_split) + 1]][0])
        offline = [name for name in model.encodings if not self._study.column(name)["served"]]
        # Sums over threads can differ in their last digits, which must not make another model of the same one.
        behaviour = [f"{value:.6g}" for value in model.predict(self._train.columns(list(model.encodings))[:1000])]
        return model, ModelCard(
            name=model.name,
            version=digest(self.cohort.label, model.name, model.encodings, behaviour)[:12],
            encodings=model.encodings,
            left_out=model.left_out | dict.fromkeys(withheld, NOT_SERVED),
            calibrated=last_split == "calibration",
            fitted_through=next_start - dt.timedelta(days=1),
            unreleasable=f"It reads `{offline[0]}`, and {NOT_SERVED}." if offline else None,
            scikit_learn=sklearn.__version__,
        )

    def run(self, card: ModelCard, predictions: Floats, model: Model | None, unpurged: Cohort) -> Run:
        """`predictions` are for the rows of the reported split."""
        log.info("Measuring %s", self.cohort.label)
        study, assessor, manifest = self._study, self._assessor, self._study.manifest
        rows = with_predictions(self.rows, predictions)
        if not np.isfinite(rows.usable["prediction"]).all():
            raise Error(f"The model {card.name} predicts NaN or infinity for some rows. Choose another.")
        result = assessor.assess(self.split, rows)[0]
        result.cautions += self._cautions
        periods = slices.by_period(rows, manifest["periods"], study.splits[self.split])
        columns = list(card.encodings) or [
            name for name in study.named("attribute", "feature") if drift.is_comparable(study.table[name].type)
        ]
        features, label = study.features_of(columns), study.column(self.cohort.label)["definition"]
        versions = {name: version_of(manifest["definitions"], name) for name in (study.dataset, label, *features)}
        seen = list(study.splits)[: list(study.splits).index(self.split) + 1]
        subgroups = self._subgroups or slices.likely_subgroups(self._train.columns(study.named("attribute")))

        def predict(some: Cohort) -> Floats:
            return model.predict_rows(some) if model else rows.facts.prediction.reindex(some.facts.index).to_numpy()

        return Run(
            created_at=now(),
            dataset=study.dataset,
            label=self.cohort.label,
            is_binary=rows.is_binary,
            is_time_to_event=rows.is_time_to_event,
            snapshot_id=manifest["id"],
            folder=uuid.uuid4().hex,
            calendar=manifest["calendar"],
            horizon=manifest["labels"][label]["horizon"] or f"until {manifest['labels'][label]['matures_at']}",
            versions=versions,
            feature_version=digest([versions[name] for name in (study.dataset, *sorted(features))])[:12],
            label_version=versions[label],
            model=card,
            split=self.split,
            cluster=list(assessor.cluster),
            top=assessor.top,
            train=support_of(self._train),
            baseline=assessor.baseline,
            result=result,
            curves=curves(rows.usable),
            periods=slices.assess_periods(assessor, periods) if len(periods) > 1 else [],
            mixes=drift.mixes(
                self._train, {self.split: rows} | (periods if len(periods) > 1 else {}), columns, features
            ),
            set_aside=list(drift.set_aside(self.cohort, unpurged, seen, columns, predict)),
            subgroups={name: slices.assess_subgroups(assessor, rows, name) for name in subgroups},
        )


def with_predictions(rows: Cohort, predictions: Floats) -> Cohort:
    return replace(rows, facts=rows.facts.assign(prediction=predictions))
