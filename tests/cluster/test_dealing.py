"""However the analysis says that tables can be dealt, the shares together give what the whole does.

That has nothing to do with time, so it is tried on leaky definitions too.
"""

import os
import random
from collections import Counter

import duckdb
import pytest

from featurestore.compiler.lint import outcomes_of
from featurestore.definitions.sql import to_sql
from featurestore.distributed.dealing import pile_sql, readable_sources, ways_of_feature, ways_of_query
from featurestore.engine.compiled import CompiledDataset, CompiledFeature
from featurestore.engine.plain import SPINE_TABLE, feature_sql
from featurestore.engine.sources import Sources
from tests.soundness import judging
from tests.soundness.grammar.kinds import generate
from tests.soundness.world import World
from tests.support import CASES, on_requests, world

PILES, SEEDS = 3, int(os.environ.get("DEALING_SEEDS", "1"))
UNSTEADY = {"not-understood", "wall-clock", "row-order"}


def rows_of(database, sql):
    rows = database.execute(f"select columns(*)::varchar from ({sql})")
    return Counter(tuple(f"{float(cell):.8g}" if is_float(cell) else cell for cell in row) for row in rows)


def is_float(cell):
    return cell and "." in cell and cell.lstrip("-").replace(".", "", 1).replace("e-", "").isdecimal()


def dealt_rightly(workspace, sources, compiled):
    """Returns whether it can be dealt at all."""
    database, tables = workspace.database, readable_sources(compiled, lambda source: not source.header.static)
    relations = {f"ref.{source.name}": sources.relation(source) for source in compiled.sources}
    schemas = {name: table.schema for name, table in tables.items()}
    if isinstance(compiled, CompiledFeature):
        as_of = {"DATE": "asked_on", "TIMESTAMP": "asked_at"}[compiled.spine.types["as_of"]]
        requests = workspace.compiler.compiled_source("requests")
        special = {"as_of": "as_of" if "as_of" in requests.outputs.types else as_of}
        special |= {"matures_at": compiled.matures_at} if compiled.header.kind == "label" else {}
        columns = ", ".join(f"{special.get(name, name)} as {name}" for name in compiled.spine.names)
        relations[SPINE_TABLE] = f"(select distinct {columns} from {sources.relation(requests)})"
        schemas[SPINE_TABLE], ways = compiled.spine, ways_of_feature(compiled, tables)
    else:
        ways = ways_of_query(compiled, compiled.query, tables)

    def answer(tables):
        if isinstance(compiled, CompiledDataset):
            return rows_of(database, to_sql(compiled.query, tables))
        on = " and ".join(f"(s.{name} is not distinct from v.{name})" for name in compiled.returned_spine)
        return rows_of(database, f"from {tables[SPINE_TABLE]} as s join ({feature_sql(compiled, tables)}) as v on {on}")

    for dealing in filter(None, ways.dealings):
        piles = {
            name: pile_sql(key, schemas[name], PILES) if key else f"hash(t) % {PILES}" for name, key in dealing.items()
        }
        shares = [
            relations | {name: f"(from {relations[name]} as t where {pile} = {number})" for name, pile in piles.items()}
            for number in range(PILES)
        ]
        try:
            whole = answer(relations)
        except duckdb.Error:
            return False
        assert sum(map(answer, shares), Counter()) == whole, f"{compiled.definition.template}\n{dealing}"
    return any(ways.dealings)


def try_all(store, names):
    """How many can be dealt, and how many were tried."""
    with store._open() as workspace:
        found = [outcomes[0] for outcomes in outcomes_of(workspace.compiler, names).values()]
        steady = [own.compiled for own in found if own.compiled and not UNSTEADY & {f.rule for f in own.findings}]
        steady = [compiled for compiled in steady if not compiled.features_read]
        sources = Sources(workspace.database)
        return sum(dealt_rightly(workspace, sources, own) for own in steady), len(steady)


def test_the_cases(tmp_path):
    paths = sorted(CASES.glob("leaks/*/*/*.sql"))[:: 1 if SEEDS > 1 else 6]
    files = {path.stem: path.read_text() for path in paths}
    files |= {f"use_{p.stem}": on_requests(p.stem, p.parent.name) for p in paths if p.parent.name != "datasets"}
    dealt, tried = try_all(world(tmp_path, files), [path.stem for path in paths])
    assert dealt > 0.6 * tried


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.slow
def test_generated_definitions(tmp_path, seed):
    chance = random.Random(seed)
    data = World(chance)
    definitions = [generate(f"d{number}", data, chance) for number in range(80)]
    dealt, tried = try_all(judging._project(tmp_path, definitions, data), [own.name for own in definitions])
    assert dealt > 0.4 * tried
