"""GROUP BY, and the aggregates over its groups.

A group is stood for by one of its rows: one that is in both worlds, if there is any.
"""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from featurestore.definitions.calls import Call, read_call
from featurestore.definitions.catalog import BOOLEAN, TIME_TYPES
from featurestore.definitions.functions import COUNTING_AGGREGATES, NULL_SKIPPING_AGGREGATES, PICKING_AGGREGATES
from featurestore.definitions.scopes import not_understood
from featurestore.prover.bags import Bag, Site
from featurestore.prover.frames import Frame, Peers
from featurestore.prover.relations import Relation, decided_by, preferring_the_past
from featurestore.prover.scalars import condition, evaluate
from featurestore.prover.terms import (
    FALSE,
    NULL,
    TRUE,
    Nulls,
    Symbol,
    Term,
    all_of,
    any_of,
    apply,
    free_flag,
    implies,
    negate,
    variable,
    variables_of,
)
from featurestore.prover.values import choice, constant, constant_value, definite, is_null, leaves, same
from featurestore.prover.worlds import ALWAYS, Both, agree, each, shared

_SUMS = ("sum", "count_if", "countif")
_RESULT_TYPES = dict.fromkeys(COUNTING_AGGREGATES, "BIGINT") | {"bool_and": BOOLEAN, "bool_or": BOOLEAN}


def grouped(frame: Frame, rows: Relation, keys: Sequence[Both]) -> tuple[Relation, Peers]:
    """One row for each value of the keys. Without keys there is one row, whatever the input."""
    peers = Peers(frame, rows, keys)
    if not keys:
        return replace(rows, core=ALWAYS, paddings=(), unique=frozenset()), peers
    groups = rows.reduced_to(keys)
    keys_agree = TRUE if frame.shows(agree(keys)) else agree(keys)
    if keys_agree is not TRUE:
        groups = groups.where(Both(any_of(keys_agree, free_flag()), any_of(keys_agree, free_flag())))
    elif groups.settled and groups.owners and all(key.agreed for key in keys) and not decided_by(groups, keys):
        groups = preferring_the_past(groups, keys)
    exists = groups.exists
    peers.consequence = implies(all_of(keys_agree, any_of(*exists)), all_of(*exists))
    # A group that the worlds fill with different rows has one row to stand for it in each.
    one_each = not groups.settled and keys_agree is TRUE and frame.proof.shows(exists.past, exists.real)
    return replace(groups, unique=frozenset(key.real for key in keys) if one_each else None), peers


def aggregate(node: exp.Expr, frame: Frame) -> Both:
    call, peers, reads = read_call(node), frame.groups, len(frame.proof.reads)
    own_tables = {table for table, _ in peers.rows.fields} if peers else set()
    tables = {column.table for column in node.find_all(exp.Column)}
    if peers is None or (tables and not tables & own_tables):
        raise not_understood(node, "An aggregate of an outer query's columns")
    row = peers.frame
    arguments = [evaluate(argument, row) for argument in call.arguments]
    kept = condition(call.filter, row) if call.filter else ALWAYS
    if _skips_nulls(call):
        kept = each(all_of, kept, *[each(lambda term: negate(is_null(term)), argument) for argument in arguments])
    values = [] if call.name == "count" and not call.distinct else arguments
    values = [*values, *(evaluate(ordered.this, row) for ordered in call.order)]

    picks = call.name in PICKING_AGGREGATES and len(arguments) == 1 + call.name.startswith(("arg", "max_", "min_"))
    type = arguments[0].type if picks else _RESULT_TYPES.get(call.name)
    nulls = Nulls.NEVER if call.name in ("count", "count_star") else Nulls.ANY_TIME
    picks = picks and type in TIME_TYPES
    stable = peers.alike_in_both and row.shows(Bag(kept, 0).unchanged(values))
    if stable:
        del frame.proof.reads[reads:]
        if not picks:
            return shared(_any_result(peers, [kept, *values], type, nulls))
    bag, (peer_kept, *peer_values) = peers.bag(_site(node, peers), kept, *values)
    bag = bag.where(peer_kept)
    if stable:
        return shared(bag.result(peer_values, type, nulls, picks))
    if call.name not in NULL_SKIPPING_AGGREGATES:
        return bag.fold(peer_values, bag.result(peer_values, type, nulls, picks))
    if picks and call.name in ("min", "max"):
        return bag.unless_unchanged(peer_values, bag.extreme(peer_values[0], least=call.name == "min"))
    counted, otherwise, neutral = bag, shared(NULL), _neutral(call, arguments)
    if neutral is not None:
        # Rows that add nothing, such as those of `else 0`, decide only between that and NULL.
        alone = shared(constant(0, "INTEGER") if call.name in _SUMS else neutral)
        otherwise = each(choice, ALWAYS if _never_empty(peers, kept) else bag.any(), alone, otherwise)
        counted, nulls = bag.where(each(lambda term: negate(same(term, neutral)), peer_values[0])), Nulls.NEVER
    folded = counted.fold(peer_values, counted.result(peer_values, type, nulls, picks))
    return bag.unless_unchanged(peer_values, each(choice, counted.any(), folded, otherwise))


def _skips_nulls(call: Call) -> bool:
    return call.name in NULL_SKIPPING_AGGREGATES | COUNTING_AGGREGATES and len(call.arguments) <= 2


def _any_result(peers: Peers, values: list[Both], type: str | None, nulls: Nulls) -> Term:
    """A value of the group, of which nothing more is known."""
    used = variables_of(term for value in (peers.rows.exists, *peers.keys, *values) for term in value)
    outer = sorted(number for number in used if number < peers.rows.first_variable)
    return apply(Symbol("aggregate", nulls), *map(variable, outer), *[key.real for key in peers.keys], type=type)


def _site(node: exp.Expr, peers: Peers) -> Site:
    correlated = peers.rows.own(peers.rows.exists) != variables_of(peers.rows.exists)
    if peers.rows.tied or correlated:
        return Site(node, "of a spine row")
    return Site(node, "period" if any(key.type in TIME_TYPES for key in peers.keys) else "statistic")


def _neutral(call: Call, arguments: list[Both]) -> Term | None:
    """A value whose rows leave the aggregate as it is."""
    if len(arguments) != 1 or call.distinct:
        return None
    if arguments[0].type == BOOLEAN and call.name in ("bool_or", "max", "bool_and", "min", *_SUMS):
        return definite(TRUE if call.name in ("bool_and", "min") else FALSE)
    if call.name == "sum":
        return constant(0, "INTEGER")
    options = [constant_value(leaf) for world in arguments[0] for leaf in leaves(world) if leaf is not NULL]
    if call.name in ("max", "min") and options and all(isinstance(option, int) for option in options):
        return constant((min if call.name == "max" else max)(options), "INTEGER")  # type: ignore[type-var]
    return None


def _never_empty(peers: Peers, kept: Both) -> bool:
    proof, exists = peers.frame.proof, peers.rows.exists
    return bool(peers.keys) and proof.shows(exists.real, kept.real) and proof.shows(exists.past, kept.past)
