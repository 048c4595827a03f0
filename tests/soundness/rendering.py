"""The few template calls, and a timeline's as-of join, written out again to owe the product nothing."""

import ast
import re

from tests.soundness.definition import SHARED_FEATURES, SPINE
from tests.soundness.world import DATE, SOURCES

_REF = re.compile(r"\{\{ ref\('(\w+)'\) \}\}")
_CALENDAR = re.compile(r"\{\{ calendar(\(.*?\)) \}\}")
_ASOF_JOIN = re.compile(r"asof (\w+ )?join ")
_COMPILED_TABLE = re.compile(r'"?\b(ref|store)"?\."?(\w+)"?')


def written_sql(definition, spine, source_table):
    """The author's SQL over the table `spine`, and over the tables that `source_table(name)` gives."""
    sql = _CALENDAR.sub(lambda match: _calendar(*ast.literal_eval(match[1])), definition.sql)
    sql = _REF.sub(lambda match: _referenced(match[1], spine, source_table), sql.replace(SPINE, spine))
    return _latest_rows(definition, sql, spine) if definition.kind == "timeline" else sql


def compiled_sql(sql, spine, source_table):
    """The product's SQL over the same tables."""
    return _COMPILED_TABLE.sub(
        lambda match: spine if match[1] == "store" else _referenced(match[2], spine, source_table), sql
    )


def with_shuffled_asof_joins(sql, shuffle):
    """Among tied rows an ASOF join picks by their order, which a window or a GROUP BY hides from a shuffled table."""
    for join in reversed(list(_ASOF_JOIN.finditer(sql))):
        end, depth = join.end(), 0
        while depth or sql[end] != " ":
            depth += {"(": 1, ")": -1}.get(sql[end], 0)
            end += 1
        # The LIMIT keeps the optimiser from dropping the order.
        rows = f"(select * from {sql[join.end() : end]} as tied order by hash(tied, {shuffle}) limit 1000000)"
        sql = sql[: join.end()] + rows + sql[end:]
    return sql


def _referenced(name, spine, source_table):
    if name in SOURCES:
        return source_table(name)
    feature = SHARED_FEATURES[name]
    own_spine = f"(select distinct {', '.join(feature.keys)} from {spine})"
    on = " and ".join(f"s.{key} is not distinct from f.{key}" for key in feature.keys)
    values = written_sql(feature, own_spine, source_table)
    return f"(select s.*, f.{name} from {own_spine} as s left join ({values}) as f on {on})"


def _calendar(start, end, every):
    type = "date" if len(start) == len("2024-01-01") and "hour" not in every else "timestamp"
    series = f"generate_series(timestamp '{start}', timestamp '{end}', interval '{every}')"
    return f"(select instant::{type} as as_of from {series} as series(instant))"


def _latest_rows(timeline, rows, spine):
    sources = [SOURCES[name] for name in _REF.findall(timeline.sql)]
    timed = [source for source in sources if source.known_at]
    before = "<=" if timed and all(source.inclusive for source in timed) else "<"
    on = [f"t.{name} = s.{name}" for name in timeline.entity]
    on.append(f"if(typeof(t.known) = '{DATE}', t.known + interval 1 day <= s.as_of, t.known {before} s.as_of)")
    on.append(f"t.happened {before} s.as_of")
    if timeline.ttl:
        on.append(f"t.happened >= s.as_of - interval '{timeline.ttl}'")
    hidden = [*timeline.entity, "happened", "known", "id"]
    if timeline.versioned:
        on.append("(t.superseded_at is null or t.superseded_at >= s.as_of)")
        hidden.append("superseded_at")
    keys = ", ".join(f"s.{key}" for key in timeline.keys)
    return (
        f"select distinct {keys}, t.* exclude ({', '.join(hidden)}) "
        f"from {spine} as s join ({rows}) as t on {' and '.join(on)} "
        f"qualify rank() over (partition by {keys} order by t.happened desc, t.known desc, t.id desc) = 1"
    )
