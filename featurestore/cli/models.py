"""Runs and decisions, as they are printed."""

from collections.abc import Sequence

import click

from featurestore.cli.tables import print_table
from featurestore.evaluation.records import Assessment, Backtest, Run, metric_rows, seen_by, shown
lazy from featurestore.release.contests import Comparison
lazy from featurestore.release.decisions import Decision


def print_run(run: Run) -> None:
    model = run.model.name + ", calibrated" * run.model.calibrated
    click.echo(f"{click.style(run.label, bold=True)}: run {run.number}, {model}, on snapshot {run.snapshot_id}")
    click.echo(f"train: {run.train}\n{run.split}: {run.result.support}\n")
    rows = ((name, shown(figure.value), figure.interval, baseline) for name, figure, baseline in metric_rows(run))
    print_table((f"on {run.split}", "model", "95% interval", "baseline"), rows)
    if run.periods:
        click.echo()
        _print_assessments("period", run.periods, run.is_binary)
    notes = [*run.result.cautions, *(f"`{name}` is left out: {why}." for name, why in run.model.left_out.items())]
    notes += [seen_by(run.earlier_looks)] if run.earlier_looks else []
    click.echo("".join(f"\n{note}" for note in notes) + "\n" * bool(notes))


def _print_assessments(heading: str, assessments: Sequence[Assessment], is_binary: bool) -> None:
    metrics = {"predicted": "predicted", "observed": "observed"}
    metrics |= {"roc_auc": "ROC-AUC", "skill": "skill"} if is_binary else {"rmse": "RMSE", "r2": "R²"}
    rows = (
        (one.name, one.support.rows, one.support.known, one.support.events, *map(one.figures.get, metrics))
        for one in assessments
    )
    print_table((heading, "rows", "outcomes", "events" * is_binary, *metrics.values()), rows)
    for one in assessments:
        for note in [f"Withheld: {one.withheld}."] if one.withheld else one.cautions:
            click.echo(f"{one.name}: {note}")


def print_backtest(backtest: Backtest) -> None:
    click.echo(f"{click.style(backtest.label, bold=True)}: backtest on snapshot {backtest.snapshot_id}")
    rows = (
        (
            str(f.origin),
            f.model,
            f.train.known,
            f"{f.result.support.first} to {f.result.support.last}" * bool(f.result.support.rows),
        )
        for f in backtest.folds
    )
    print_table(("origin", "model", "outcomes known", "measured on"), rows)
    click.echo()
    _print_assessments("origin", [fold.result for fold in backtest.folds], backtest.is_binary)
    click.echo()


def print_runs(runs: Sequence[Run]) -> None:
    if not runs:
        click.echo("There are no runs. `featurestore evaluate` makes one.")
        return
    rows = (
        (
            run.number,
            run.dataset,
            run.label,
            run.model.name[:40],
            f"{run.split}, {run.result.support.first} to {run.result.support.last}",
            run.result.support.known,
            shown(run.metrics["roc_auc"]) if run.is_binary else "",
            shown(run.metrics["skill" if run.is_binary else "r2"]),
            run.standing,
        )
        for run in runs
    )
    print_table(
        ("run", "dataset", "label", "model", "measured on", "outcomes", "ROC-AUC", "skill or R²", "standing"), rows
    )


def print_comparison(comparison: Comparison) -> None:
    first = comparison.runs[0]
    click.echo(f"{first.label}, on {first.split}: {first.result.support}")
    columns = [metric_rows(run) for run in comparison.runs]
    rows: list[Sequence[object]] = [("Model", *(run.model.name[:40] for run in comparison.runs))]
    rows += [(same[0][0], *(figure for _, figure, _ in same)) for same in zip(*columns, strict=True)]
    print_table(("", *(f"run {run.number}" for run in comparison.runs)), rows)
    for number, advantage in comparison.advantages.items():
        click.echo(f"Run {number}'s gain over run {first.number} in {first.loss_name} is {advantage:.2g}.")


def print_decision(decision: Decision, verdict: str) -> None:
    run = decision.run
    click.echo(
        f"{click.style(verdict, fg='green' if decision.release else 'red', bold=True)}: "
        f"run {run.number}, of {run.label}"
    )
    for reason in decision.reasons:
        click.echo(f"  {'pass' if reason.passed else 'FAIL'}  {reason.text}")
    for caution in decision.cautions:
        click.echo(f"  note  {caution}")
    if decision.release:
        click.echo(f"Evaluate it again before it scores rows after {decision.due}.")
