"""Say how a dataset's features will run, without running them."""

from dataclasses import dataclass

from featurestore.compiler.workspace import Workspace
from featurestore.engine import strategy
from featurestore.engine.checks import Checks
from featurestore.engine.compiled import CompiledDataset, CompiledFeature
from featurestore.engine.features import FeatureRunner
from featurestore.engine.rows import Rows
from featurestore.engine.sources import Sources
from featurestore.snapshots.buckets import bytes_needed
from featurestore.snapshots.labels import Labeller
from featurestore.snapshots.rows import count_rows, rows_schema, rows_sql
from featurestore.storage.database import blamed_on
from featurestore.sweep.plans import Plan


@dataclass(frozen=True)
class FeaturePlan:
    dataset: str
    name: str
    method: str
    """"swept", "partly swept", "row by row" or "plain SQL"."""
    folds: int
    notes: list[dict[str, str]]
    """For each part that is not swept, the `reason` and what to `change`."""


def plan_dataset(workspace: Workspace, dataset: CompiledDataset) -> list[FeaturePlan]:
    features = [compiled for compiled in dataset.lineage() if isinstance(compiled, CompiledFeature)]
    plans = {feature: strategy.plan_of(feature, workspace.database) for feature in features}
    swept = _worth_sweeping(workspace, dataset, plans)
    return [_described(dataset, feature, plan, feature in swept) for feature, plan in plans.items()]


def _worth_sweeping(
    workspace: Workspace, dataset: CompiledDataset, plans: dict[CompiledFeature, Plan]
) -> set[CompiledFeature]:
    checks, schema = Checks(Sources(workspace.database), dataset.header.data_through), rows_schema(dataset)
    with blamed_on(dataset.path):
        count, _ = count_rows(dataset, checks.sources)
        if bytes_needed(list(plans), schema, count, checks.sources) > workspace.array_memory:
            return set(plans)
        rows = Rows(workspace.database.table(rows_sql(dataset, checks)), schema)
        _, swept = FeatureRunner(rows, checks).decide([own for own in plans if own.header.kind == "feature"])
        for label in dataset.labels:
            eligible = Labeller(workspace.database, label, dataset.header, rows).eligible
            swept += FeatureRunner(eligible, checks).decide([label])[1]
    return set(swept)


def _described(dataset: CompiledDataset, feature: CompiledFeature, plan: Plan, swept: bool) -> FeaturePlan:
    notes = [
        {"reason": reason, "change": change} for reason, change in dict.fromkeys(left[:2] for left in plan.leftovers)
    ]
    if plan.folds and not swept:
        notes.append(
            {"reason": "it can be swept, and will be once the data is large enough to repay that", "change": ""}
        )
    if plan.folds and swept:
        method = "partly swept" if plan.leftovers else "swept"
    else:
        method = "row by row" if plan.row_wise is not None and not plan.folds else "plain SQL"
    if method == "plain SQL" and not notes:
        notes.append({"reason": "it has no range join to sweep", "change": ""})
    return FeaturePlan(dataset.name, feature.name, method, len(plan.folds), notes)
