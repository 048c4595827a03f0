"""The verbs that lead from a snapshot to a model in service."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import click

from featurestore.cli.plumbing import Invocation, echo_json, pairs, progress, verb
from featurestore.errors import counted
lazy from featurestore.cli.models import print_backtest, print_comparison, print_decision, print_run, print_runs
lazy from featurestore.cli.tables import json_rows, print_rows

_label = click.option("--label", metavar="NAME", help="One label, if not all.")
_DAY = click.DateTime(["%Y-%m-%d"])


class _Share(click.ParamType):  # type: ignore[type-arg]
    name = "share"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = click.FLOAT(str(value).removesuffix("%"), param, ctx)
        return number / 100 if str(value).endswith("%") or number > 1 else number


def _fitting(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--final", is_flag=True, help="Open the test split. The look is recorded."),
        click.option("--cluster", multiple=True, metavar="COLUMN", help="What the intervals resample whole."),
        click.option("--offline-features", is_flag=True, help="Also use features that have `serving=False`."),
        click.option(
            "--encode",
            multiple=True,
            metavar="COLUMN=HOW",
            callback=pairs,
            help="number, rank, category, frequency, target or drop.",
        ),
        click.option(
            "--model",
            default="auto",
            show_default=True,
            help="auto, boosting, logistic, linear, or an estimator's dotted path.",
        ),
        _label,
        click.argument("dataset", required=False),
    ):
        command = option(command)
    return command


@click.command()
@_fitting
@click.option("--predictions", metavar="FILE", help="Measure predictions that were made elsewhere.")
@click.option("--subgroup", "subgroups", multiple=True, metavar="COLUMN", help="Report by this column's values.")
@click.option("--top", type=_Share(), default="20%", show_default=True, help="The riskiest rows, for recall and lift.")
@verb()
def evaluate(invocation: Invocation, dataset: str | None, **options: Any) -> None:
    """Fit a model on train, and measure it on later rows."""
    with progress():
        found = invocation.project().evaluate(dataset, **options)
    if invocation.wants_json:
        echo_json({"runs": [run.to_dict() for run in found]})
        return
    for run in found:
        print_run(run)
    click.echo(f"For the decision and all its evidence: featurestore report {found[0].dataset}")


@click.command()
@_fitting
@click.option("--origin", "origins", multiple=True, type=_DAY, metavar="DAY", help="A day to fit at.  [default: four]")
@verb()
def backtest(invocation: Invocation, dataset: str | None, **options: Any) -> None:
    """Fit at several origins on what was known then, and measure up to the next."""
    with progress():
        found = invocation.project().backtest(dataset, **options)
    if invocation.wants_json:
        echo_json({"backtests": [one.to_dict() for one in found]})
        return
    for one in found:
        print_backtest(one)


@click.command()
@click.argument("names", nargs=-1)
@click.option("--compare", is_flag=True, help="NAMES are runs. Set each against the first, on the same rows.")
@verb()
def runs(invocation: Invocation, names: tuple[str, ...], compare: bool) -> None:
    """List the runs, of one dataset or of all, or compare some."""
    project = invocation.project()
    if compare or len(names) > 1:
        comparison = project.compare([click.INT(name) for name in names])
        if invocation.wants_json:
            advantages = {number: figure.to_dict() for number, figure in comparison.advantages.items()}
            echo_json({"runs": [run.to_dict() for run in comparison.runs], "advantages": advantages})
        else:
            print_comparison(comparison)
    elif invocation.wants_json:
        echo_json({"runs": [run.to_dict() for run in project.runs(*names)]})
    else:
        print_runs(project.runs(*names))


@click.command()
@click.argument("run", required=False)
@_label
@verb()
def promote(invocation: Invocation, run: str | None, label: str | None) -> None:
    """Put a model in service, if it beats the baseline and the incumbent.

    RUN is a number, or a dataset for its latest.
    """
    with progress():
        decision = invocation.project().promote(run, label=label)
    if invocation.wants_json:
        echo_json(decision.to_dict())
    else:
        print_decision(decision, "Promoted" if decision.release else "Withheld")
    sys.exit(0 if decision.release else 1)


@click.command()
@click.argument("dataset", required=False)
@_label
@verb()
def retire(invocation: Invocation, dataset: str | None, label: str | None) -> None:
    """Take the promoted model out of service."""
    run = invocation.project().retire(dataset, label=label)
    if invocation.wants_json:
        echo_json({"run": run.number})
    else:
        click.echo(f"Retired run {run.number}. No model of {run.label} is in service.")


@click.command()
@click.argument("dataset", required=False)
@_label
@click.option("--rows", metavar="FILE", help="The rows to score, if not the dataset's own.")
@click.option("--since", type=_DAY, metavar="DAY", help="The first day to score.  [default: after data_through]")
@click.option("--export", metavar="FILE", help="Write the scores to a .parquet or .csv file.")
@verb()
def score(invocation: Invocation, dataset: str | None, **options: Any) -> None:
    """Apply the promoted model to new rows."""
    with progress():
        scores = invocation.project().score(dataset, **options)
    if invocation.wants_json:
        echo_json(
            {"rows": len(scores)}
            | ({"path": options["export"]} if options["export"] else {"scores": json_rows(scores)})
        )
    else:
        print_rows(scores.slice(0, 10))
        click.echo(
            f"Scored {counted(len(scores), 'row')}. "
            + (f"Wrote {options['export']}." if options["export"] else "--export writes them all.")
        )


@click.command()
@click.argument("run", required=False)
@_label
@click.option("--output", metavar="FILE.html", help="Where to write it, if not in the store.")
@verb()
def report(invocation: Invocation, run: str | None, **options: Any) -> None:
    """Write the review packet, one offline page. RUN is a number, or a dataset for its latest."""
    with progress():
        packet = invocation.project().report(run, **options)
    if invocation.wants_json:
        echo_json({"path": packet.path, "decisions": [decision.to_dict() for decision in packet.decisions]})
        return
    for decision in packet.decisions:
        print_decision(decision, "Release" if decision.release else "Withhold")
    click.echo(f"Wrote {packet.path}")


@click.group()
def splits() -> None:
    """Help with a dataset's calendar."""


@splits.command()
@click.argument("dataset", required=False)
@click.option("--validation", type=_Share(), default="0%")
@click.option("--calibration", type=_Share(), default="0%")
@click.option("--test", type=_Share(), default="20%", show_default=True)
@verb()
def suggest(invocation: Invocation, dataset: str | None, **shares: float) -> None:
    """Turn shares of the latest mature rows into literal dates, to paste into the dataset's header."""
    with progress():
        found = invocation.project().suggest_splits(dataset, **shares)
    if invocation.wants_json:
        echo_json({"splits": [asdict(one) for one in found]})
        return
    lines = "".join(f'    "{one.split}": {json.dumps([str(one.first), str(one.last)])},\n' for one in found)
    click.echo(f"splits={{\n{lines}}},")
    click.echo(f"Rows: {', '.join(f'{one.split} {one.rows:,}' for one in found)}.", err=True)


COMMANDS = [evaluate, backtest, runs, promote, retire, score, report, splits]
