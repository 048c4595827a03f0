"""Listings and snapshots on a terminal."""

import itertools
import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click
from rich import box
from rich.console import Console
from rich.table import Column, Table
lazy import pyarrow as pa

from featurestore.errors import counted
lazy from featurestore.compiler.listing import Listing
lazy from featurestore.distributed.planning import TaskPlan
lazy from featurestore.snapshots.labels import STATUSES
lazy from featurestore.snapshots.planning import FeaturePlan
lazy from featurestore.snapshots.snapshot import Snapshot

_KINDS = ("source", "feature", "label", "dataset", None)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    rows = list(rows)
    numeric = [any(isinstance(row[place], int) for row in rows) for place in range(len(headings))]
    columns = [
        Column(name, justify="right" if right else "left", overflow="fold")
        for name, right in zip(headings, numeric, strict=True)
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(f"{cell:,}" if isinstance(cell, int) else str(cell or "") for cell in row))
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 10_000).print(table)


def print_listings(listings: list[Listing]) -> None:
    rows = [
        (
            item.name,
            item.kind or "(broken)",
            ", ".join(item.key),
            item.event_time or ("(static)" if item.kind else ""),
            item.known_at,
            ", ".join(item.outcomes),
        )
        for item in sorted(listings, key=lambda item: _KINDS.index(item.kind))
    ]
    print_table(("name", "kind", "key", "happens at", "known at", "outcomes known at"), rows)


def print_plans(plans: list[FeaturePlan]) -> None:
    for dataset, features in itertools.groupby(plans, lambda plan: plan.dataset):
        click.secho(dataset, bold=True)
        for plan in features:
            click.echo(f"  {plan.name}: {plan.method}")
            for note in plan.notes:
                click.echo(f"    {note['reason'][0].upper()}{note['reason'][1:]}. {note['change']}".rstrip())


def print_task_plans(plans: list[TaskPlan]) -> None:
    for dataset, definitions in itertools.groupby(plans, lambda plan: plan.dataset):
        click.secho(dataset, bold=True)
        click.echo("\n".join(f"  {plan.name}: {plan}" for plan in definitions))


def print_summary(snapshot: Snapshot) -> None:
    manifest = snapshot.manifest
    click.echo(f"{click.style(snapshot.dataset, bold=True)}: {counted(len(snapshot), 'row')}, snapshot {snapshot.id}")
    counts = [(count["split"] or "(no split)", count) for count in manifest["counts"]]
    print_table(
        ("split", "first as_of", "last as_of", "rows"), ((n, c["first"], c["last"], c["rows"]) for n, c in counts)
    )
    labels = [(label, name, statuses) for name, count in counts for label, statuses in count["labels"].items()]
    if labels:
        present = [status for status in STATUSES if any(status in statuses for *_, statuses in labels)]
        labels.sort(key=lambda entry: list(counts[0][1]["labels"]).index(entry[0]))
        click.echo()
        print_table(("label", "split", *present), ((*names, *(s.get(p, 0) for p in present)) for *names, s in labels))
    if manifest["left_out"]:
        click.echo(f"{manifest['left_out']:,} rows after {manifest['calendar']['data_through']} are left out.")
    for waiver in manifest["waivers"]:
        click.echo(f"Waived: {waiver['rule']} at {waiver['path']}:{waiver['line']}: {waiver['reason']}")


def print_details(snapshot: Snapshot, first_rows: list[dict[str, Any]]) -> None:
    manifest, calendar = snapshot.manifest, snapshot.manifest["calendar"]
    click.echo(f"\nBuilt {manifest['created_at']}, in {snapshot.path}")
    click.echo(f"Data through {calendar['data_through'] or 'its end'}, with {calendar['history']} history.")
    for heading in ("assumptions", "obligations"):
        for text in manifest[heading]:
            click.echo(f"{'Assumed' if heading == 'assumptions' else 'Checked'}: {text}")
    click.echo()
    headings = ("column", "role", *(f"row {number}" for number in range(1, len(first_rows) + 1)))
    cells = ((c["name"], c["role"], *(_cell(row[c["name"]]) for row in first_rows)) for c in manifest["columns"])
    print_table(headings, cells)


def print_rows(table: pa.Table) -> None:
    print_table(table.column_names, (list(map(_cell, row.values())) for row in table.to_pylist()))


def json_rows(table: pa.Table) -> list[dict[str, object]]:
    def as_json(value: object) -> object:
        return str(value) if isinstance(value, float) and not math.isfinite(value) else value

    return [{name: as_json(value) for name, value in row.items()} for row in table.to_pylist()]


def _cell(value: object) -> str:
    return "NULL" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
