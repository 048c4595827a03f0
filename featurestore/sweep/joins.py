"""One join of the spine to a history, and the folds that are asked of it."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from sqlglot import exp

from featurestore.definitions.catalog import BOOLEAN, INTEGER_TYPES, TIME_TYPES, VARCHAR, is_number
from featurestore.definitions.sql import select_item, to_sql, unwrap
from featurestore.sweep.conditions import Runs, both, runs_where
from featurestore.sweep.folds import HISTORY, SPINE, CannotSweep, Fold, Key, Pairing, Piece, Run
from featurestore.sweep.plans import Plan
from featurestore.sweep.sides import Bindings, Sides, reads_spine, shown, sides_of

Order = Sequence[tuple[exp.Expr, bool, bool]]
"""For each key: the expression, whether its greatest value wins, and whether NULL does."""
_CHANGED_BY_ARROW = re.compile(r"\b(BIT|VARIANT|TIME WITH TIME ZONE)\b")


class RangeJoin:
    """Its methods add folds to the plan, and return SQL on the table SPINE for their results."""

    def __init__(self, history: exp.Query, sides: Sides, conditions: list[exp.Expr], plan: Plan) -> None:
        self.sides, self._plan = sides, plan
        keys = [self._key(condition) for condition in conditions]
        self._bounds = [condition for condition, key in zip(conditions, keys, strict=True) if not key]
        self._equalities = [condition for condition, key in zip(conditions, keys, strict=True) if key]
        self.pairing = Pairing(history, to_sql(history), tuple(sorted({key for key in keys if key})))

    @cached_property
    def runs(self) -> Runs:
        return both(*(runs_where(condition, self.sides) for condition in self._bounds))

    def require_bounds(self) -> None:
        if not self.runs:
            raise CannotSweep("its conditions can never hold")

    def fold(self, fold: Fold) -> str:
        if not fold.pieces:
            raise CannotSweep("its conditions can never hold")
        if fold.pieces[0].value and _CHANGED_BY_ARROW.search(type := self.sides.type(fold.pieces[0].value)):
            raise CannotSweep(f"it aggregates values of type {type}", "Cast them to text.")
        name = self._plan.column_for(self.pairing, fold)
        if fold.kind == "pick" or fold.position != "between":
            self._plan.note_type(name, self.sides.type(fold.pieces[0].value))
        elif fold.kind == "sum" and self.sides.type(fold.pieces[0].value) in (*INTEGER_TYPES, BOOLEAN):
            self._plan.note_type(name, "HUGEINT")
        return name

    def count(self, runs: Iterable[Run]) -> str:
        return self.fold(Fold("count", tuple(map(Piece, runs))))

    def has_match(self) -> str:
        return f"({self.count(self.runs)} > 0)"

    def pick(self, pieces: Iterable[Piece], order: Order, tie_values: tuple[str, ...] = ()) -> str:
        """The value of the row that comes first."""
        keys = tuple(self.comparable(self.of_history(key)) for key, _, _ in order)
        greatest, nulls_win = tuple(key[1] for key in order), tuple(key[2] for key in order)
        ordered = tuple(piece._replace(order=keys) for piece in pieces)
        return self.fold(Fold("pick", ordered, greatest=greatest, nulls_win=nulls_win, tie_values=tie_values))

    def first(self, value: str, order: Order, tie_values: tuple[str, ...] = ()) -> str:
        return self.pick((Piece(run, value) for run in self.runs), order, tie_values)

    def twins(self, reads: Iterable[exp.Column]) -> Bindings:
        """Of these columns of the history, those that the join makes the very value of a column of the spine."""
        pairs = [(unwrap(test.this), unwrap(test.expression)) for test in self._equalities]
        equal = {
            own: other
            for own, other in (*pairs, *(pair[::-1] for pair in pairs))
            if isinstance(other, exp.Column) and other.table == SPINE
            # 0.0 equals -0.0, and is another value.
            if self.sides.type(to_sql(own)) == self.sides.type(to_sql(other)) not in ("FLOAT", "DOUBLE")
        }
        return {(read.table, read.name): twin for read in reads if (twin := equal.get(self.sides.restate(read)))}

    def restated(self, order: Order) -> Order:
        return [(self.sides.restate(key), greatest, nulls_win) for key, greatest, nulls_win in order]

    def nearest(self) -> Order:
        """The order in which an ASOF join prefers its rows."""
        bounds = [bound for run in self.runs for bound in run.bounds]
        if len(self._bounds) != 1 or len(bounds) != 1 or not isinstance(test := self._bounds[0], exp.Binary):
            raise CannotSweep("an ASOF join has more than its one inequality")
        return [(test.left if sides_of(test.left) == {HISTORY} else test.right, bounds[0].starts, False)]

    def comparable(self, sql: str) -> str:
        """A number or a time that sorts as the value does, and is NULL where it is."""
        type = self.sides.type(sql)
        if type in TIME_TYPES or type == BOOLEAN or (is_number(type) and not is_wide(type)):
            return sql
        return f"(case when ({sql}) is not null then dense_rank() over (order by {sql}) end)"

    @staticmethod
    def of_history(node: exp.Expr) -> str:
        if reads_spine(node):
            change = "Aggregate a column of the joined table, and combine the result with the spine's afterwards."
            raise CannotSweep(f"{shown(node)} changes with the spine row", change)
        return to_sql(node)

    def _key(self, condition: exp.Expr) -> Key | None:
        if not isinstance(condition, exp.EQ | exp.NullSafeEQ):
            return None
        by_side = {tuple(sides_of(side)): to_sql(unwrap(side)) for side in (condition.left, condition.right)}
        if set(by_side) != {(HISTORY,), (SPINE,)}:
            return None
        history, spine = by_side[HISTORY,], by_side[SPINE,]
        types = {self.sides.type(history), self.sides.type(spine)}
        if types <= INTEGER_TYPES and not any(map(is_wide, types)):
            common = "BIGINT"
        elif types <= TIME_TYPES or types in ({VARCHAR}, {"UUID"}, {BOOLEAN}) or all(map(is_number, types)):
            common = self.sides.type(f"coalesce({history}, {spine})")
        else:
            raise CannotSweep(
                f"{shown(condition)} compares {' with '.join(sorted(types))}", "Cast one side in its source."
            )
        # Adding zero makes -0.0 the same key as 0.0.
        cast = "({})::DOUBLE + 0" if common in ("FLOAT", "DOUBLE") else f"({{}})::{common}"
        sides = (sql if types == {common} and "+" not in cast else cast.format(sql) for sql in (history, spine))
        bare = (side.name for side in (condition.left, condition.right) if side.text("table") == SPINE)
        return Key(next(sides), next(sides), isinstance(condition, exp.NullSafeEQ), "".join(bare))


def order_of(node: exp.Expr) -> Order:
    """The ORDER BY of a SELECT or a window."""
    keys = node.args["order"].expressions if node.args.get("order") else ()
    return [
        (
            select_item(node, key.this) if isinstance(node, exp.Select) else key.this,
            bool(key.args.get("desc")),
            bool(key.args.get("nulls_first")),
        )
        for key in keys
    ]


def is_wide(type: str) -> bool:
    """Whether a number of this type can need more than 64 bits."""
    digits = int(type.removeprefix("DECIMAL(").partition(",")[0]) if type.startswith("DECIMAL(") else 0
    return digits > 18 or type in ("HUGEINT", "UHUGEINT", "UBIGINT")
