"""Ask the product what it makes of a batch of definitions. This is the only file that imports it."""

import csv
import functools
import tempfile
import traceback
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from featurestore import Project
from featurestore.prover import law
from tests.soundness.definition import SHARED_FEATURES, call
from tests.soundness.world import DATE, REQUEST_COLUMNS, SOURCES, TIMESTAMP


class Ruling(NamedTuple):
    proved: bool = False
    obligations: tuple = ()
    rules: tuple = ()
    """Those that it was rejected under."""
    compiled: str | None = None
    crash: str | None = None


def judge(definitions, world, steps):
    """A ruling for each definition's name. A proof is given up after this many `steps`."""
    try:
        with mock.patch.object(law, "Proof", functools.partial(law.Proof, steps_left=steps)):
            return _judge_together(definitions, world)
    except BrokenFixture:
        raise
    except Exception:
        if len(definitions) == 1:
            return {definitions[0].name: Ruling(crash=traceback.format_exc(limit=-6))}
        half = len(definitions) // 2
        return judge(definitions[:half], world, steps) | judge(definitions[half:], world, steps)


class BrokenFixture(Exception):
    """The product rejects something that every generated definition rests on."""


def _judge_together(definitions, world):
    with tempfile.TemporaryDirectory() as folder:
        report = _project(Path(folder, "all"), definitions, world).lint()
        generated = {definition.name for definition in definitions}
        if broken := [error for error in report.errors if error.definition not in generated]:
            raise BrokenFixture("\n".join(map(str, broken)))
        verdicts = report.verdicts
        proved = [definition for definition in definitions if verdicts[definition.name] == "proved"]
        # Compiling proves everything again, so the rejected are left out of it.
        compiled = _project(Path(folder, "proved"), proved, world).compile()
    rules = {name: {} for name in generated}
    for error in report.errors:
        rules[error.definition][str(error.rule)] = None
    return {
        name: Ruling(judged.verdict == "proved", judged.obligations, tuple(rules[name]), compiled.get(name))
        for judged in report.definitions
        if (name := judged.name) in generated
    }


def _project(root, definitions, world):
    files = {name: _source_text(source) for name, source in SOURCES.items()}
    files["requests"] = f"{call('source', static=True)}\n{_casts(REQUEST_COLUMNS, 'requests')}"
    files |= {definition.name: definition.text for definition in (*SHARED_FEATURES.values(), *definitions)}
    files |= {f"on_{type.lower()}s": _carrier_text(type, definitions) for type in (DATE, TIMESTAMP)}
    for folder in ("sql", "seeds"):
        (root / folder).mkdir(parents=True)
    for name, text in files.items():
        (root / "sql" / f"{name}.sql").write_text(text)
    for name, rows in (*world.rows.items(), ("requests", world.requests)):
        with (root / "seeds" / f"{name}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(
                file, [column for column in rows[0] if column != "superseded_at"], extrasaction="ignore"
            )
            writer.writeheader()
            writer.writerows(rows)
    return Project(root)


def _source_text(source):
    columns = {name: type for name, type in source.columns.items() if name != "superseded_at"}
    if not source.known_at:
        return f"{call('source', key=source.key, static=True)}\n{_casts(columns, source.name)}"
    event_time = source.other_time if source.loaded_late else source.known_at
    declared = (source.key, event_time, source.known_at, *source.outcomes, *source.outcomes.values())
    header = call(
        "source",
        key=source.key,
        event_time=event_time,
        **{"known_at": source.known_at} if source.loaded_late else {},
        facts=[name for name in columns if name not in declared],
        outcomes={clock: [number] for clock, number in source.outcomes.items()},
        inclusive=source.inclusive,
        revised=source.revised,
    )
    derived = "shipped_at::TIMESTAMP + interval 36 hour as"
    return f"{header}\n{_casts(columns, source.name).replace('posted_at::TIMESTAMP as', derived)}"


def _casts(columns, seed):
    return (
        f"select {', '.join(f'{name}::{type} as {name}' for name, type in columns.items())} from {call('seed', seed)}"
    )


def _carrier_text(as_of_type, definitions):
    """A dataset that has its features and labels proved for one type of as_of."""
    carried = [definition for definition in definitions if definition.as_of_type == as_of_type]
    header = call(
        "dataset",
        features=[definition.name for definition in carried if definition.kind in ("feature", "timeline")],
        labels=[definition.name for definition in carried if definition.kind == "label"],
        data_through="2025-01-01",
    )
    as_of = "asked_on" if as_of_type == DATE else "asked_at"
    return f"{header}\nselect *, {as_of} as as_of from {call('ref', 'requests')}"
