"""A timeline, and the as-of join that the store does for it."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlglot import exp

from featurestore.definitions.catalog import AS_OF, DATE, SUPERSEDED_AT
from featurestore.definitions.durations import Duration
from featurestore.definitions.scopes import column
from featurestore.definitions.sql import from_items, group_aggregates, quote, quoted

SUPERSEDED = "__superseded_at"


@dataclass(frozen=True)
class Timeline:
    """`query` gives the rows and, if they are `versioned`, when each was superseded."""

    query: exp.Query
    entity: tuple[str, ...]
    event_time: str
    known_at: str
    tie_break: tuple[str, ...]
    ttl: Duration | None
    inclusive: bool
    types: dict[str, str]
    superseded_type: str | None

    @property
    def ranking(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.event_time, self.known_at, *self.tie_break)))

    @property
    def has_one_clock(self) -> bool:
        return self.event_time == self.known_at and not self.superseded_type

    def conditions(self) -> list[str]:
        """When a row `t` can be chosen for a spine row `s`, the entity aside."""
        event, as_of = f"t.{quote(self.event_time)}", f"s.{AS_OF}"
        conditions = [self._known(f"t.{quote(self.known_at)}", self.types[self.known_at])]
        conditions += [f"{event} {'<=' if self.inclusive else '<'} {as_of}"] * (self.event_time != self.known_at)
        conditions += [f"{event} >= {as_of} - {self.ttl.sql}"] if self.ttl else []
        if self.superseded_type:
            conditions.append(
                f"(t.{SUPERSEDED} is null or not ({self._known(f't.{SUPERSEDED}', self.superseded_type)}))"
            )
        return conditions

    def latest_rows(self, rows: str, spine: str, columns: Collection[str]) -> str:
        """The rows that rank first for each spine row: more than one if they tie and differ in these columns."""
        keys = (*self.entity, AS_OF)
        on = [*(f"t.{quote(name)} = s.{quote(name)}" for name in self.entity), *self.conditions()]
        order = ", ".join(f"t.{quote(name)} desc nulls last" for name in self.ranking)
        source = f"{spine} AS s"
        if self.has_one_clock:
            # Find the latest time first, so that only the rows of that time are paired and ranked.
            stamp = quote(self.known_at)
            times = f"SELECT DISTINCT {quoted((*self.entity, self.known_at))} FROM ({rows})"
            nearest = [
                *(f"k.{quote(name)} = s.{quote(name)}" for name in self.entity),
                self._known(f"k.{stamp}", self.types[self.known_at]),
            ]
            source += f"\nASOF JOIN ({times}) AS k\n  ON {' AND '.join(nearest)}"
            on.append(f"t.{stamp} = k.{stamp}")
        return (
            f"SELECT DISTINCT {quoted(keys, 's')}, {quoted(columns, 't')}\nFROM {source}\nJOIN ({rows}) AS t\n"
            f"  ON {' AND '.join(on)}\nQUALIFY rank() OVER (PARTITION BY {quoted(keys, 's')} ORDER BY {order}) = 1"
        )

    def _known(self, stamp: str, type: str) -> str:
        if type == DATE:
            return f"{stamp} < s.{AS_OF}::date"
        return f"{stamp} {'<=' if self.inclusive else '<'} s.{AS_OF}"


def with_superseded(query: exp.Query, known_at: str, revised: Collection[str]) -> exp.Query | None:
    """A copy with one more output: when the version that gives the row its `known_at` was superseded, if one does."""
    query = query.copy()
    if not query.find(exp.Window, exp.Limit, exp.Offset, exp.AggFunc, exp.Group):
        # Equal rows make no difference to a timeline, and here nothing else counts them.
        for node in query.find_all(exp.Select, exp.Union):
            distinct = node.args.get("distinct")
            if distinct is True or (distinct and not distinct.args.get("on")):
                node.set("distinct", False)
    return query if _Threader(query, revised).thread(query, {known_at}) else None


class _Threader:
    def __init__(self, query: exp.Query, revised: Collection[str]) -> None:
        self._ctes = {cte.alias: cte for cte in query.find_all(exp.CTE)}
        self._revised = revised
        self._threaded: dict[int, bool] = {}

    def thread(self, node: exp.Expr, names: set[str]) -> bool:
        if id(node) not in self._threaded:
            self._threaded[id(node)] = self._thread(node, names)
        return self._threaded[id(node)]

    def _thread(self, node: exp.Expr, names: set[str]) -> bool:
        if isinstance(node, exp.Union):
            renamed = dict(zip(node.this.named_selects, node.expression.named_selects, strict=False))
            right_names = names if node.args.get("by_name") else {renamed[name] for name in names}
            done = [self.thread(node.this, names), self.thread(node.expression, right_names)]
            for branch in (node.this, node.expression) if any(done) else ():
                _pad(branch)
            return any(done)
        if not isinstance(node, exp.Select):
            return isinstance(node, exp.Subquery) and self.thread(node.this, names)
        # A group of versions is no longer a version.
        if node.args.get("group") or group_aggregates(node):
            return False
        reads = [read for output in node.expressions if output.alias in names for read in output.find_all(exp.Column)]
        stamps = [
            stamp
            for item in from_items(node)
            if (wanted := {read.name for read in reads if read.table == item.alias})
            and (stamp := self._of(item, wanted))
        ]
        if stamps:
            _add(node, stamps[0] if len(stamps) == 1 else exp.Anonymous(this="least", expressions=stamps))
        return bool(stamps)

    def _of(self, item: exp.Expr, names: set[str]) -> exp.Column | None:
        if isinstance(item, exp.Table) and item.db:
            return column(item.alias, SUPERSEDED_AT) if item.name in self._revised else None
        cte = self._ctes.get(item.name) if isinstance(item, exp.Table) else None
        body = (cte or item).this
        if not isinstance(body, exp.Query):
            return None
        for holder in (item, cte):
            renamed = dict(zip(holder.alias_column_names, body.named_selects, strict=False)) if holder else {}
            names = {renamed.get(name, name) for name in names}
        return column(item.alias, SUPERSEDED) if self.thread(body, names) else None


def _add(select: exp.Expr, value: exp.Expr) -> None:
    select.append("expressions", exp.Alias(this=value, alias=exp.to_identifier(SUPERSEDED)))


def _pad(node: exp.Expr) -> None:
    if not isinstance(node, exp.Select):
        for branch in filter(None, (node.this, node.expression)):
            _pad(branch)
    elif SUPERSEDED not in node.named_selects:
        _add(node, exp.Null())
