"""The review packet: one offline page with the decision first, and then all that it rests on."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from featurestore import metrics, pages
from featurestore.compiler.lint import lint
from featurestore.compiler.workspace import Workspace
from featurestore.evaluation.ledger import Ledger
from featurestore.evaluation.records import Run, metric_rows, shown
from featurestore.release import charts
from featurestore.release.decisions import LARGE_SHIFT, Decision, Gate
from featurestore.snapshots.labels import STATUSES
from featurestore.snapshots.snapshot import Snapshot
from featurestore.storage.files import written_whole


@dataclass(frozen=True)
class Packet:
    path: Path
    decisions: list[Decision]


def write_packet(workspace: Workspace, ledger: Ledger, runs: Sequence[Run], output: Path | None) -> Packet:
    """The runs are of one dataset."""
    dataset, gate, state = runs[0].dataset, Gate(workspace, ledger), workspace.state
    pages.check_page_path(output)
    decisions, audit = [gate.decide(run) for run in runs], gate.audit(dataset)
    manifests = {run.snapshot_id: Snapshot.open(state.snapshots / run.snapshot_id).manifest for run in runs}
    assumptions = [text for manifest in manifests.values() for text in manifest["assumptions"]]
    page = pages.render(
        Path(__file__).with_name("templates") / "packet.html.jinja",
        {"shown": shown, "number": _number, "percent": "{:.0%}".format},
        charts=charts,
        metric_rows=metric_rows,
        statuses=STATUSES,
        large_shift=LARGE_SHIFT,
        dataset=dataset,
        decisions=decisions,
        backtests={run.number: ledger.backtest_for(run) for run in runs},
        manifests=manifests,
        audit=audit,
        lint=lint(workspace.compiler, list(audit.verdicts)),
        assumptions=dict.fromkeys([*assumptions, *metrics.ASSUMPTIONS * any(run.is_time_to_event for run in runs)]),
        waivers=[waiver for manifest in manifests.values() for waiver in manifest["waivers"]],
        today=dt.datetime.now(dt.UTC).date(),
    )
    path = output or state.make(state.root / "reports") / f"{dataset}.html"
    with written_whole(path) as draft:
        draft.write_text(page, encoding="utf-8")
    return Packet(path, decisions)


def _number(count: int | None) -> str:
    return "" if count is None else f"{count:,}"
