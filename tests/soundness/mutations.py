"""Change one token of a proved definition. Most leaks in real SQL are this near to a safe query."""

import re
from dataclasses import replace

from tests.soundness.world import SOURCES

_FAMILIES = [
    ["<", "<=", ">", ">=", "=", "<>"],
    ["and", "or"],
    ["left join", "right join", "full join", "inner join"],
    ["semi join", "anti join"],
    ["preceding", "following"],
    ["asc", "desc"],
    ["nulls first", "nulls last"],
    ["rows", "groups"],
    ["lag", "lead"],
    ["min", "max"],
    ["arg_max", "arg_min", "arg_max_null"],
    ["sum", "avg", "count"],
    ["least", "greatest", "coalesce"],
    ["date_diff", "date_sub"],
    ["+ interval", "- interval"],
    ["+ 1", "- 1"],
    ["is null", "is not null"],
    ["union all", "union", "intersect", "except"],
    ["true", "false"],
    ["0", "1", "2"],
    ["::date", "::timestamp"],
    ["hour", "day", "week", "month"],
    ["as_of", "matures_at"],
]
_ALIAS = re.compile(r"\b([a-z]\d*)(?=\.[a-z])")
_TERM = r"[\w.:]+"
_DROPPABLE = re.compile(
    rf" and {_TERM} (?:[<>]=?|=|is not distinct from) {_TERM}(?=\)|$| (?:and|group|where|qualify|left|inner)\b)"
    r"|(?<=partition by )[\w.]+, |, (?:\w+\.)?as_of(?=\)| order)|\bnot |\bdistinct (?!on|from)|::date| else 0"
    r"| [+-] interval \d+ \w+(?! preceding| following)",
    re.MULTILINE,
)
# The oracle is told what these mean, so they have to keep meaning it.
_FIXED = re.compile(r"\{\{.*?\}\}|[^\n]* as row_id, [^\n]*? as as_of| as \w+")
# A change to one of these would only keep the query from running.
_BRITTLE = re.compile(r"and(?= (current|unbounded|\d+ (prec|foll)))|group by [\d, ]+|select (\w+\.\w+, )+|0\.\d+")


def mutant(definition, name, random):
    sql = definition.sql
    fixed = [match.span() for pattern in (_FIXED, _BRITTLE) for match in pattern.finditer(sql)]
    kinds = [*(_swaps(sql, family) for family in _FAMILIES), *[_column_swaps(sql), _alias_swaps(sql), _drops(sql)] * 2]
    kinds = [[edit for edit in edits if not any(a <= edit[0].start() < b for a, b in fixed)] for edits in kinds]
    if not (kinds := [edits for edits in kinds if edits]):
        return None
    match, new = random.choice(random.choice(kinds))
    sql = sql[: match.start()] + new + sql[match.end() :]
    note = f"{definition.name} with `{new}` for `{match[0]}` at {match.start()}"
    return replace(definition, name=name, sql=sql.replace(definition.name, name), mutation=note)


def _swaps(sql, family):
    def pattern(token):
        if token[0].isalnum():
            return rf"\b{re.escape(token)}\b"
        return rf"{token}\b" if token.startswith("::") else rf"(?<= ){re.escape(token)}(?=[ )])"

    # A name that the query has no use for would only make it fail to run.
    usable = [token for token in family if token != "matures_at" or token in sql]
    tokens = re.finditer("|".join(map(pattern, family)), sql)
    return [(match, other) for match in tokens for other in usable if other != match[0]]


def _column_swaps(sql):
    """Another time, number or key of the same source."""
    edits = []
    for name, alias in re.findall(r"ref\('(\w+)'\) \}\} as (t\d+)", sql):
        source = SOURCES[name]
        times = [column for column, type in source.columns.items() if type == source.time_type]
        for family in (times, ["amount", *source.outcomes.values()], ["customer_id", "invoice_id", "id"]):
            edits += _swaps(sql, [f"{alias}.{column}" for column in family])
    return edits


def _alias_swaps(sql):
    """Another table that the same line reads the same column of."""
    edits = []
    for match in _ALIAS.finditer(sql):
        line = sql[sql.rfind("\n", 0, match.start()) + 1 :].partition("\n")[0]
        column = re.match(r"\.\w+", sql[match.end() :])[0]
        others = set(re.findall(rf"\b([a-z]\d*){re.escape(column)}\b", line)) - {match[0]}
        edits += [(match, other) for other in sorted(others)]
    return edits


def _drops(sql):
    return [(match, "") for match in _DROPPABLE.finditer(sql)]
