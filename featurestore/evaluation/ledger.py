"""Runs, looks and decisions, in the registry."""

import datetime as dt
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from featurestore.errors import Error, did_you_mean, listed
from featurestore.evaluation.records import Backtest, Look, Run
from featurestore.registry.registry import Registry, now

Verdict = Literal["promoted", "withheld", "retired"]


@dataclass(frozen=True)
class Ledger:
    registry: Registry

    def record_run(self, run: Run) -> Run:
        """Gives the run its number."""
        fields = run.dataset, run.label, run.snapshot_id, run.model.version, run.feature_version
        with self.registry.transaction() as connection:
            run.number = connection.execute("select coalesce(max(number), 0) + 1 from runs").fetchone()[0]
            run.earlier_looks = self.other_looks(run)
            connection.execute(
                "insert into runs values (?, ?, ?, ?, ?, ?, ?)", [run.number, *fields, run.model_dump_json()]
            )
            self._look(run.label, run.number, run.model.version, *run.calendar["splits"][run.split])
        return run

    def record_backtest(self, backtest: Backtest, model_version: str) -> None:
        last = max(fold.result.support.last or fold.origin for fold in backtest.folds)
        with self.registry.transaction() as connection:
            connection.execute(
                "insert into backtests (snapshot_id, label, record) values (?, ?, ?)",
                [backtest.snapshot_id, backtest.label, backtest.model_dump_json()],
            )
            self._look(backtest.label, None, model_version, backtest.folds[0].origin, last)

    def _look(self, label: str, run: int | None, model_version: str, first: dt.date, last: dt.date) -> None:
        values = [label, run, model_version, str(first), str(last), now()]
        self.registry.connection.execute("insert into looks values (?, ?, ?, ?, ?, ?)", values)

    def other_looks(self, run: Run) -> list[Look]:
        """At a test run's period, under any dataset's name or calendar."""
        first, last = run.calendar["splits"][run.split]
        found = self.registry.connection.execute(
            """select min(run), model_version, min(first_day), max(last_day) from looks
            where label = ? and model_version <> ? and first_day <= ? and last_day >= ?
            group by model_version order by min(rowid)""",
            [run.label, run.model.version, last, first],
        )
        return [Look(**dict(zip(Look.model_fields, look, strict=True))) for look in found if run.split == "test"]

    def backtest_for(self, run: Run) -> Backtest | None:
        sql = "select record from backtests where snapshot_id = ? and label = ? order by number desc limit 1"
        found = self.registry.connection.execute(sql, [run.snapshot_id, run.label]).fetchall()
        return Backtest.model_validate_json(found[0][0]) if found else None

    def runs(self, dataset: str | None = None) -> list[Run]:
        sql = "select record from runs where dataset = coalesce(?, dataset) order by number"
        return [Run.model_validate_json(record) for (record,) in self.registry.connection.execute(sql, [dataset])]

    def run(self, number: int) -> Run:
        found = self.registry.connection.execute("select record from runs where number = ?", [str(number)]).fetchall()
        if not found:
            raise Error(f"There is no run {number}. `featurestore runs` lists them.")
        return Run.model_validate_json(found[0][0])

    def find(self, name: str | int | None, label: str | None) -> list[Run]:
        """The run with that number, or else the latest for each label of that dataset, or of the last one evaluated."""
        if str(name).isdecimal():
            return [self.run(int(name or 0))]
        latest = self.registry.connection.execute(
            "select dataset, label, max(number) as n from runs group by 1, 2 order by n"
        ).fetchall()
        dataset = name or (latest[-1][0] if latest else None)
        if not (numbers := {own: number for of, own, number in latest if of == dataset}):
            hint = f" {did_you_mean(str(name), {of for of, *_ in latest})}" if name and latest else ""
            raise Error(
                f"There is no run{f' of `{name}`' if name else ''} yet. Run `featurestore evaluate` first.{hint}"
            )
        if label and label not in numbers:
            raise Error(f"`{dataset}` has no run for the label `{label}`. {did_you_mean(label, numbers)}")
        return [self.run(number) for own, number in numbers.items() if label in (None, own)]

    def incumbents(self, dataset: str | None = None) -> list[Run]:
        """The promoted runs that have been neither replaced nor retired."""
        latest = self.registry.connection.execute(
            """select run, verdict, max(decisions.number) from decisions join runs on run = runs.number
            where verdict <> 'withheld' and dataset = coalesce(?, dataset) group by dataset, label order by run""",
            [dataset],
        ).fetchall()
        return [self.run(number) for number, verdict, _ in latest if verdict == "promoted"]

    def incumbent(self, dataset: str, label: str) -> Run | None:
        return next((run for run in self.incumbents(dataset) if run.label == label), None)

    def promoted(self, dataset: str | None, label: str | None) -> Run:
        found = [run for run in self.incumbents(dataset) if label in (None, run.label)]
        if not found:
            what = " for " + ", ".join(f"`{name}`" for name in (dataset, label) if name) if dataset or label else ""
            raise Error(f"No model is promoted{what}. Run `featurestore evaluate`, and then `featurestore promote`.")
        return only(found)

    def decide(self, run: Run, verdict: Verdict, reasons: Sequence[str], incumbent: Run | None) -> None:
        """`incumbent` is the one that the decision reckoned with."""
        with self.registry.transaction() as connection:
            if self.incumbent(run.dataset, run.label) != incumbent:
                raise Error("Another model was promoted or retired meanwhile. Nothing was recorded. Run this again.")
            values = [run.number, verdict, json.dumps(list(reasons)), now()]
            connection.execute("insert into decisions (run, verdict, reasons, decided_at) values (?, ?, ?, ?)", values)

    def with_standing(self, runs: Sequence[Run]) -> list[Run]:
        decided = self.registry.connection.execute("select run, verdict, reasons from decisions order by number")
        latest = {number: {"standing": verdict, "reasons": json.loads(reasons)} for number, verdict, reasons in decided}
        for incumbent in self.incumbents():
            latest[incumbent.number]["standing"] = "in service"
        return [run.model_copy(update=latest.get(run.number)) for run in runs]


def only(runs: Sequence[Run]) -> Run:
    if len(runs) > 1:
        choices = listed(f"{run.dataset} --label {run.label}" for run in runs)
        raise Error(f"There are several models. Name one: {choices}.")
    return runs[0]
