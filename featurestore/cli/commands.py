"""The verbs."""

import shlex
import sys
from typing import Any

import click

from featurestore.cli import model_commands
from featurestore.cli.audit_commands import audit, diff_, explain
from featurestore.cli.plumbing import Invocation, echo_json, pairs, progress, verb
from featurestore.version import __version__
lazy from featurestore.cli.findings import print_report
lazy from featurestore.cli.tables import (
    json_rows,
    print_details,
    print_listings,
    print_plans,
    print_summary,
    print_task_plans,
)
lazy from featurestore.diagnostics.rules import Rule, rule_named
lazy from featurestore.project import Project
lazy from featurestore.storage.parallel import CORES

_ENGINE = click.option(
    "--engine", type=click.Choice(["duckdb", "spark"]), default="duckdb", help="This machine, or a Spark cluster."
)


@click.group(
    commands=[audit, explain, diff_, *model_commands.COMMANDS], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="featurestore")
def main() -> None:
    """Write features in SQL, prove that none uses the future, and build training tables.

    Exits with 0 if all is well, 1 on findings or a failed check of the data, and 2 if it could not run.
    """


@main.command()
@click.argument("folder", required=False)
@click.option("--from", "data", metavar="FILE", help="Draft the project from this file of data.")
@click.option(
    "--option", "options", multiple=True, metavar="NAME=VALUE", callback=pairs, help="How to read it, as for `seed`."
)
@verb()
def init(invocation: Invocation, folder: str | None, data: str | None, options: dict[str, str]) -> None:
    """Create a small project that builds, or draft one from your own data."""
    if options and not data:
        raise click.UsageError("--option says how to read the file of --from.")
    given = {name: int(value) if name == "skip" and value.isdecimal() else value for name, value in options.items()}
    with progress():
        project = Project.init(folder := folder or invocation.project_dir, data=data, **given)
    if invocation.wants_json:
        echo_json({"path": project.path})
        return
    for source in project.path.glob("sql/sources/*.sql") if data else ():
        click.echo(source.read_text(encoding="utf-8").partition("\nselect\n")[0] + "\n")
        click.echo(f"Drafted a project in {folder}. Check {source.relative_to(project.path)}, shown above. Then:")
    if not data:
        click.echo(f"Created a project in {folder}, with invented data. Next:")
    click.echo(f"  featurestore build --project-dir {shlex.quote(folder)}")


@main.command()
@click.option("--output", metavar="FILE.html", help="Where to write it, if not in the store.")
@verb()
def docs(invocation: Invocation, output: str | None) -> None:
    """Write a catalogue of the project: descriptions, clocks, verdicts and lineage."""
    with progress():
        path = invocation.project().docs(output)
    if invocation.wants_json:
        echo_json({"path": path})
    else:
        click.echo(f"Wrote {path}")


@main.command()
@verb()
def ls(invocation: Invocation) -> None:
    """List the definitions, each with its two clocks."""
    listings = invocation.project().ls()
    if invocation.wants_json:
        echo_json({"definitions": [vars(listing) for listing in listings]})
    else:
        print_listings(listings)


@main.command()
@click.argument("names", nargs=-1)
@click.option("--fix", is_flag=True, help="Add missing bounds, where there is one right way and it is then proved.")
@click.option("--diff", is_flag=True, help="Show what --fix would change, and change nothing.")
@click.option("--label-table", metavar="TABLE", help="For plain SQL: the table that has the prediction times.")
@click.option("--time-column", metavar="COLUMN", help="For plain SQL: that table's prediction time.")
@click.option("--key", multiple=True, metavar="COLUMN", help="For plain SQL: what tells that table's rows apart.")
@click.option("--dialect", metavar="NAME", help="For plain SQL: any dialect that sqlglot reads.")
@verb("full", "concise", "json", "github", "sarif")
def lint(invocation: Invocation, names: tuple[str, ...], fix: bool, diff: bool, **plain: Any) -> None:
    """Prove that no definition uses the future.

    NAMES are definitions, or all by default. With --label-table they are plain .sql files, or folders of them.
    """
    plain = {option: value for option, value in plain.items() if value}
    if plain and (fix or diff or not (names and {"label_table", "time_column"} <= set(plain))):
        raise click.UsageError("Plain SQL needs its files, --label-table and --time-column, and cannot be fixed.")
    project = invocation.project()
    with progress():
        fixes = project.fix(names, write=not diff) if fix or diff else []
        report = project.lint_sql(names, **plain) if plain else project.lint(names, processes=CORES)
    print_report(report, invocation, fixes, preview=diff)
    sys.exit(1 if report.errors else 0)


@main.command()
@click.argument("name", required=False)
@verb()
def rule(invocation: Invocation, name: str | None) -> None:
    """Explain a rule, or list them all."""
    rules = [rule_named(name)] if name else list(Rule)
    if invocation.wants_json:
        echo_json({"rules": [{"name": r, "severity": r.severity, "summary": r.summary, "text": r.text} for r in rules]})
    elif name:
        click.echo(f"{name} ({rules[0].severity})\n\n{rules[0].text}", nl=False)
    else:
        click.echo("\n".join(f"{r:<28}{r.severity:<9}{r.summary}" for r in rules))


@main.command()
@verb()
def types(invocation: Invocation) -> None:
    """Record the inputs' column types, so that lint can run without the data."""
    with progress():
        path = invocation.project().types()
    if invocation.wants_json:
        echo_json({"path": path})
    else:
        click.echo(f"Wrote {path}. Commit it.")


@main.command(name="compile")
@click.argument("names", nargs=-1)
@verb()
def compile_(invocation: Invocation, names: tuple[str, ...]) -> None:
    """Print the SQL that will run."""
    queries = invocation.project().compile(names)
    if invocation.wants_json:
        echo_json({"definitions": [{"name": name, "sql": sql} for name, sql in queries.items()]})
    else:
        click.echo("\n\n".join(f"-- {name}\n{sql};" for name, sql in queries.items()))


@main.command()
@click.argument("dataset", required=False)
@click.option("--export", metavar="FILE", help="Also write the table to one .parquet or .csv file.")
@click.option("--full-refresh", is_flag=True, help="Compute everything again, ignoring the cache.")
@_ENGINE
@click.option("--memory-limit", metavar="SIZE", help="The memory to work in, such as 2GB. On Spark, each task's.")
@verb()
def build(invocation: Invocation, dataset: str | None, **options: Any) -> None:
    """Build a dataset's training table, or else every dataset's."""
    project, built = invocation.project(), []
    for name in [dataset] if dataset or options["export"] else project.datasets():
        with progress():
            built.append(project.build(name, **options))
        if not invocation.wants_json:
            click.echo("\n" * (len(built) > 1), nl=False)
            print_summary(built[-1])
    if invocation.wants_json:
        echo_json({"snapshots": [s.manifest | {"path": s.path, "computed": s.computed} for s in built]})


@main.command()
@click.argument("dataset", required=False)
@_ENGINE
@verb()
def plan(invocation: Invocation, dataset: str | None, engine: str) -> None:
    """Say how each feature will run and, if it is not swept, why not. For Spark, say how each definition is split."""
    project = invocation.project()
    with progress():
        plans, tasks = ([], project.plan_tasks(dataset)) if engine == "spark" else (project.plan(dataset), [])
    if invocation.wants_json:
        echo_json({"definitions": list(map(vars, tasks))} if tasks else {"features": list(map(vars, plans))})
    else:
        print_plans(plans)
        print_task_plans(tasks)


@main.command()
@click.argument("snapshot", required=False)
@click.option("--rows", type=click.IntRange(min=0), default=3, show_default=True, help="How many rows to show.")
@verb()
def show(invocation: Invocation, snapshot: str | None, rows: int) -> None:
    """Show a snapshot's manifest and first rows. Name it by its dataset, or by the start of its id."""
    found = invocation.project().show(snapshot)
    if invocation.wants_json:
        echo_json(found.manifest | {"path": found.path, "first_rows": json_rows(found.head(rows))})
    else:
        print_summary(found)
        print_details(found, found.head(rows).to_pylist())


@main.command()
@verb()
def verify(invocation: Invocation) -> None:
    """Check the snapshots and the runs' files against their hashes."""
    found = invocation.project().verify()
    if invocation.wants_json:
        echo_json(vars(found) | {"passed": found.passed})
    else:
        click.echo("".join(f"{path} {fault}.\n" for path, fault in found.faults.items()), nl=False)
        verdict = "All are whole." if found.passed else "Restore what is damaged, or build or evaluate again."
        click.echo(f"Snapshots checked: {found.snapshots}. Runs checked: {found.runs}. {verdict}")
    sys.exit(0 if found.passed else 1)


@main.command()
@click.option("--snapshots", is_flag=True, help="Also remove the snapshots that are neither current nor used by a run.")
@verb()
def clean(invocation: Invocation, snapshots: bool) -> None:
    """Empty the cache."""
    freed = invocation.project().clean(snapshots=snapshots)
    if invocation.wants_json:
        echo_json({"bytes_freed": freed})
    else:
        click.echo(f"Freed {freed / 1e6:,.1f} MB.")
