"""The tables that a query starts from, as each world has them."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from featurestore.definitions.catalog import (
    AS_OF,
    DATE,
    MATURES_AT,
    SUPERSEDED_AT,
    TIME_TYPES,
    FeatureTable,
    SourceTable,
    Table,
)
from featurestore.definitions.durations import DAY, Duration
from featurestore.prover.instants import add, grid_of, shift
from featurestore.prover.proof import Culprit, OutcomeFollowsRow, if_obliged
from featurestore.prover.relations import SPINE_COLUMN, Field, Relation
from featurestore.prover.terms import (
    FALSE,
    NULL,
    TRUE,
    Nulls,
    Op,
    Pairwise,
    Symbol,
    Term,
    all_of,
    any_of,
    apply,
    at_most,
    equivalent,
    flag,
    implies,
    make,
    variable,
    watermark,
)
from featurestore.prover.values import choice, equal, holds, same
from featurestore.prover.worlds import Both, shared


@dataclass(frozen=True)
class Cutoff:
    """The time to which the past is rewound. A label sees `through` its cutoff, and all else up to it."""

    time: Term
    through: bool = False

    def knows(self, stamp: Term, inclusive: bool = False) -> Term:
        """That a stamp is not NULL, and has passed."""
        if self.through:
            whole_day = self.time.type == DATE
            end, inclusive = shift(self.time, DAY * whole_day), not whole_day
        else:
            end = self.time
        return holds(lambda leaf: at_most(leaf, end, -DAY if stamp.type == DATE else 0 if inclusive else -1), stamp)


class Scans:
    """`spine_row` is the row that the law is being proved for, and its `key` columns determine the others.

    With `anchors`, a dataset's allowance applies.
    """

    def __init__(
        self,
        tables: Mapping[str, Table],
        spine: Mapping[str, str],
        key: Sequence[str],
        cutoff: str,
        horizon: Duration | None = None,
        anchors: bool = False,
    ) -> None:
        self._tables, self._types, self._key, self._horizon, self._anchors = tables, spine, key, horizon, anchors
        self._never_null = {AS_OF, cutoff}
        self.spine_row = {name: self._spine_value(name) for name in spine}
        if horizon:
            self.spine_row[MATURES_AT] = self._after_horizon(self.spine_row[AS_OF])
        self.cutoff = Cutoff(self.spine_row[cutoff], through=cutoff == MATURES_AT)
        self._sources: dict[str, _SourceSymbols] = {}

    def spine(self, node: exp.Expr) -> Relation:
        return self._per_spine_row(node, list(self._types), self._types)

    def table(self, node: exp.Table) -> Relation:
        table = self._tables[node.name]
        if isinstance(table, FeatureTable):
            return self._per_spine_row(node, list(table.spine), table.schema.types)
        if table.name not in self._sources:
            self._sources[table.name] = _SourceSymbols(table)
        return self._source(node, self._sources[table.name])

    def anchored(self, as_of: Term) -> Term:
        """The dataset's allowance, for a row whose `as_of` is this term."""
        if as_of.op is Op.CHOICE:
            condition, then, otherwise = as_of.args
            return all_of(implies(condition, self.anchored(then)), any_of(condition, self.anchored(otherwise)))
        stamp = as_of.args[0] if as_of.op is Op.SHIFT and not as_of.head else as_of
        for symbols in self._sources.values():
            for clock, anchor in symbols.anchors.items():
                if stamp.head is symbols.columns[clock]:
                    return implies(equal(stamp, self.cutoff.time), flag(anchor, *stamp.args))
        return TRUE

    def _after_horizon(self, as_of: Term) -> Term:
        return shift(add(as_of, self._horizon or Duration()), 0, self._types[MATURES_AT])

    def _spine_value(self, name: str, *row: Term) -> Term:
        return apply(_spine_symbol(name, self._types[name], name in self._never_null), *row, type=self._types[name])

    def _per_spine_row(self, node: exp.Expr, keys: list[str], types: Mapping[str, str]) -> Relation:
        first = watermark()
        own = {name: variable() for name in keys}
        # A feature's value is a function of its spine row, and has to say so: see `Relation.reduced_to`.
        values = {
            name: self._spine_value(name, own[name])
            if name in own
            else apply(Symbol(name, grid=grid_of(type)), *own.values(), type=type)
            for name, type in types.items()
        }
        mine = all_of(*[same(values[name], self.spine_row[name]) for name in keys if name in self._key])
        for name in (name for name in keys if name not in self._key):
            values[name] = (
                self._after_horizon(values[AS_OF])
                if self._horizon
                else choice(mine, self.spine_row[name], values[name])
            )
        fields = {("", name): Field(shared(value)) for name, value in values.items()}
        return Relation(first, fields, Both(TRUE, _gate(Culprit("spine", node), mine)), tied=True)

    def _source(self, node: exp.Expr, symbols: _SourceSymbols) -> Relation:
        source, first, row = symbols.source, watermark(), variable()
        values = {name: symbols.value(name, row) for name in source.schema.types}
        fields = {("", name): Field(shared(value)) for name, value in values.items()}
        unique = frozenset(values[name] for name in source.row_key) or None
        if not source.known_at or not source.event_time:
            return Relation(first, fields, unique=unique)
        anchors = {clock: flag(symbols.anchors[clock], row) if self._anchors else FALSE for clock in source.clocks}

        def known(culprit: Culprit, allowance: Term, event_time: str) -> Term:
            stamp, cutoff = values[culprit.clock], self.cutoff
            return _gate(
                culprit,
                any_of(cutoff.knows(stamp, source.inclusive), allowance),
                *(holds(lambda time: at_most(time, cutoff.time), values[name]) for name in (culprit.clock, event_time)),
            )

        for clock, names in source.outcomes.items():
            culprit = Culprit("outcome", node, source, clock)
            passed = known(culprit, anchors[clock], clock)
            for name in (clock, *names):
                fields["", name] = Field(Both(values[name], choice(passed, values[name], NULL)), (culprit, name))
        exists = known(Culprit("row", node, source, source.known_at), any_of(*anchors.values()), source.event_time)
        return Relation(first, fields, Both(TRUE, exists), unique=unique)


def _gate(culprit: Culprit, exact: Term, at_the_cutoff: Term = TRUE, on_the_event_clock: Term = TRUE) -> Term:
    return make(Op.GATE, culprit, (exact, TRUE, at_the_cutoff, on_the_event_clock))


@functools.cache
def _spine_symbol(name: str, type: str, never_null: bool) -> Symbol:
    return Symbol(name, Nulls.NEVER if never_null else Nulls.ANY_TIME, grid_of(type), meaning=SPINE_COLUMN)


class _SourceSymbols:
    """A source's columns as functions of its row, with what its declaration says of them."""

    def __init__(self, source: SourceTable) -> None:
        self.source = source
        self.columns = {name: self._column(name, type) for name, type in source.schema.types.items()}
        self.anchors = {clock: Symbol("anchor", pairwise=self._one_row_per_key(equivalent)) for clock in source.clocks}

    def value(self, name: str, row: Term) -> Term:
        return apply(self.columns[name], row, type=self.source.schema.types[name])

    def _column(self, name: str, type: str) -> Symbol:
        symbol = Symbol(name, Nulls.NEVER if name == self.source.known_at else Nulls.ANY_TIME, grid_of(type))
        if type in TIME_TYPES:
            symbol.axiom = lambda value: all_of(*self._facts_about(name, value))
            symbol.pairwise = self._one_row_per_key(same)
        return symbol

    def _one_row_per_key(self, alike: Callable[[Term, Term], Term]) -> Pairwise | None:
        def axiom(a: Term, b: Term) -> tuple[Term, Term]:
            keys = [same(self.value(name, a.args[0]), self.value(name, b.args[0])) for name in self.source.row_key]
            return all_of(*keys), alike(a, b)

        return axiom if self.source.row_key else None

    def _facts_about(self, name: str, value: Term) -> Iterator[Term]:
        source, row = self.source, value.args[0]
        for derived, base, micros in source.offsets:
            if name in (derived, base):
                yield same(self.value(derived, row), shift(self.value(base, row), micros))
        if name in source.outcomes and source.known_at:
            follows = at_most(_last_instant(self.value(source.known_at, row)), _last_instant(value))
            if source.revised and name == SUPERSEDED_AT:
                yield follows
            elif source.known_at == source.event_time:
                yield if_obliged(OutcomeFollowsRow(source.name, name), follows)


def _last_instant(stamp: Term) -> Term:
    return shift(stamp, DAY - 1) if stamp.type == DATE else stamp
