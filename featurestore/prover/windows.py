"""Window functions, and what amounts to one: DISTINCT ON, LIMIT and the choice that an ASOF join makes."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from sqlglot import exp

from featurestore.definitions.calls import Call, read_call
from featurestore.definitions.catalog import BOOLEAN, TIME_TYPES
from featurestore.definitions.durations import Duration
from featurestore.definitions.functions import AGGREGATES, PICKING_AGGREGATES, WINDOW_FUNCTIONS
from featurestore.definitions.scopes import not_understood
from featurestore.definitions.sql import other_arguments
from featurestore.prover.bags import Site
from featurestore.prover.calls import coalesce, extreme_time
from featurestore.prover.frames import Frame, Peers
from featurestore.prover.scalars import evaluate
from featurestore.prover.terms import FALSE, Nulls, Symbol, Term, all_of, any_of, at_most, flag, variable, variables_of
from featurestore.prover.values import constant_value, equal, holds, is_null, is_true
from featurestore.prover.worlds import Both, agree, each, shared

Side = Literal["before", "after", "both"]
_FRAME_EDGES: tuple[tuple[Side, str, str], ...] = (("before", "end", "FOLLOWING"), ("after", "start", "PRECEDING"))
_ROW = Symbol("row")


class SortKey(NamedTuple):
    value: Both
    descending: bool = False
    nulls_first: bool = False


class Reach(NamedTuple):
    """The rows that a window can see: one side of the row in its order, to `micros` past the row itself."""

    side: Side
    micros: int = 0


def sort_key(ordered: exp.Expr, value: Both) -> SortKey:
    return SortKey(value, bool(ordered.args.get("desc")), bool(ordered.args.get("nulls_first")))


def window(node: exp.Expr, frame: Frame) -> Both:
    call = read_call(node.this)
    known = call.name in WINDOW_FUNCTIONS | AGGREGATES
    if not known or frame.rows is None or other_arguments(node, "this", "partition_by", "order", "spec", "over"):
        raise not_understood(node)
    partition = [evaluate(key, frame) for key in node.args.get("partition_by") or ()]
    ordering = node.args["order"].expressions if node.args.get("order") else ()
    order = [sort_key(ordered, evaluate(ordered.this, frame)) for ordered in ordering]
    arguments = [evaluate(argument, frame) for argument in call.arguments]
    others = [*(ordered.this for ordered in call.order), *([call.filter] if call.filter else ())]
    spec = node.args.get("spec")
    edges = {end: evaluate(spec.args[end], frame) for end in ("start", "end") if spec and _is_offset(spec, end)}
    peers = Peers(frame, frame.rows, partition)
    if _is_next_time(call, arguments, order) and not peers.alike_in_both:
        return coalesce([_next_time(node, peers, order[0].value), *arguments[2:]], frame)

    is_extreme = call.name in ("min", "max") and len(arguments) == 1 and arguments[0].type in TIME_TYPES
    if is_extreme and not (order or spec or call.filter or peers.alike_in_both):
        return _of_whole_partition(node, peers, arguments[0], least=call.name == "min")

    shifts = call.name in ("lag", "lead")
    picks = call.name in PICKING_AGGREGATES and len(arguments) <= (2 if shifts or call.name == "nth_value" else 1)
    values = [*arguments, *(evaluate(other, frame) for other in others), *edges.values()]
    reach = _reach(call, arguments, spec, edges, len(order)) if order else Reach("both")
    if order and call.name == "first_value" and not call.order and _starts_with_the_partition(node):
        reach = Reach("before")
    own_order = {ordered.this for ordered in call.order}
    if call.name in WINDOW_FUNCTIONS and own_order and not (ordering and {key.this for key in ordering} <= own_order):
        reach = Reach("both")  # DuckDB breaks the ties of a function's own ORDER BY by sorting the whole partition.
    own = [*arguments[1:], *edges.values()]
    return _windowed(node, peers, order, reach, values, own, arguments[0].type if picks else None)


def among_the_first(node: exp.Expr, peers: Peers, order: Sequence[SortKey]) -> Both:
    """That the row is one of those kept from the start of its partition."""
    return each(is_true, _windowed(node, peers, order, Reach("before" if order else "both"), [], [], BOOLEAN))


def _windowed(
    node: exp.Expr,
    peers: Peers,
    order: Sequence[SortKey],
    reach: Reach,
    values: list[Both],
    own: list[Both],
    type: str | None,
) -> Both:
    """A function of `values` on the rows within reach, and of `own` on the row itself."""
    keys = [key.value for key in order]
    bag, seen = peers.bag(_site(node, peers, order, reach), *values, *keys)
    if order and reach.side != "both" and keys[0].type in TIME_TYPES:
        bag = bag.where(each(lambda mine, theirs: _within(order[0], reach, mine, theirs), keys[0], seen[len(values)]))
    # Each row has a value of its own, even where its peers and keys are another's.
    row = shared(flag(_ROW, *map(variable, sorted(peers.rows.variables))))
    result = bag.result([*seen, row], type, Nulls.ANY_TIME, picks=type in TIME_TYPES)
    if peers.alike_in_both and peers.frame.shows(agree([*values, *keys])):
        return shared(result)
    return bag.fold(seen, result, also=agree([*peers.keys, *keys, *own]))


def _within(key: SortKey, reach: Reach, mine: Term, theirs: Term) -> Term:
    first, second = (theirs, mine) if reach.side == "before" else (mine, theirs)
    in_order = holds(
        lambda a, b: at_most(b, a, reach.micros) if key.descending else at_most(a, b, reach.micros), first, second
    )
    return any_of(in_order, is_null(first if key.nulls_first else second))


def _is_offset(spec: exp.Expr, end: str) -> bool:
    return isinstance(spec.args.get(end), exp.Expr)


def _reach(call: Call, arguments: list[Both], spec: exp.Expr | None, edges: dict[str, Both], keys: int) -> Reach:
    if call.name in ("lag", "lead"):
        plain = not call.order and (len(arguments) == 1 or _is_distance(_constant(arguments[1])))
        return Reach("both" if not plain else "after" if call.name == "lead" else "before")
    if call.name in ("ntile", "percent_rank", "cume_dist"):
        return Reach("both")
    if spec is None or (call.name in ("row_number", "rank", "dense_rank", "rank_dense") and not call.order):
        return Reach("before")
    for side, end, outward in _FRAME_EDGES:
        inward, distance = spec.text(f"{end}_side").upper() != outward, _constant(edges.get(end))
        if isinstance(distance, Duration) and not distance.months:
            return Reach(side, -distance.fixed_micros if inward else distance.fixed_micros)
        if inward and (end not in edges or _is_distance(distance)):
            return Reach(side, -1 if keys == 1 and spec.text("exclude").upper() == "GROUP" else 0)
    return Reach("both")


def _constant(value: Both | None) -> object:
    return constant_value(value.real) if value and value.agreed else None


def _is_distance(value: object) -> bool:
    """Whether this is a constant that is not negative."""
    if isinstance(value, Duration):
        return min(value.months, value.fixed_micros) >= 0
    return isinstance(value, int) and value >= 0


def _starts_with_the_partition(node: exp.Expr) -> bool:
    """Whether the first value is that of the partition's first row, however far ahead the frame reaches."""
    spec = node.args.get("spec")
    whole = spec and not spec.args.get("exclude") and {spec.text("start"), spec.text("end")} == {"UNBOUNDED"}
    return bool(whole) and not node.find(exp.IgnoreNulls, exp.Filter)


def _of_whole_partition(node: exp.Expr, peers: Peers, time: Both, least: bool) -> Both:
    bag, (theirs,) = peers.bag(_site(node, peers, [], Reach("both")), time)
    # The row is among its own peers, which the bag does not know.
    found = bag.unless_unchanged([theirs], bag.extreme(theirs, least))
    return extreme_time([time, found], peers.frame, least)


def _is_next_time(call: Call, arguments: list[Both], order: list[SortKey]) -> bool:
    """Whether this is `lead(t) over (order by t)`: the earliest of the times that follow."""
    if call.name != "lead" or call.order or not order or arguments[0] != order[0].value:
        return False
    one_step = len(arguments) == 1 or _constant(arguments[1]) == 1
    # A default is used for a missing row and not for a NULL, so the two must be one and the same.
    plain_default = len(arguments) < 3 or all(is_null(time) is FALSE for time in arguments[0])
    ascending = not order[0].descending and not order[0].nulls_first
    ties_agree = all(key.value.agreed for key in order[1:])
    return arguments[0].type in TIME_TYPES and one_step and plain_default and ascending and ties_agree


def _next_time(node: exp.Expr, peers: Peers, time: Both) -> Both:
    bag, (theirs,) = peers.bag(Site(node, "of a spine row" if peers.rows.tied else "forward"), time)
    both_rows = sorted(variables_of(bag.member) | peers.rows.variables)
    sorted_later = flag(Symbol("sorted later"), *map(variable, both_rows))

    def follows(a: Term, b: Term) -> Term:
        return any_of(at_most(a, b, -1), all_of(equal(a, b), sorted_later))

    return bag.where(each(lambda a, b: holds(follows, a, b), time, theirs)).extreme(theirs, least=True)


def _site(node: exp.Expr, peers: Peers, order: Sequence[SortKey], reach: Reach) -> Site:
    if peers.frame.tied:
        return Site(node, "of a spine row")
    if not order or order[0].value.type not in TIME_TYPES:
        return Site(node, "period" if any(key.type in TIME_TYPES for key in peers.keys) else "statistic")
    backward = reach.side == ("after" if order[0].descending else "before") and reach.micros <= 0
    return Site(node, "backward" if backward else "forward")
