"""Joins."""

from dataclasses import replace

from sqlglot import exp

from featurestore.definitions.catalog import TIME_TYPES
from featurestore.definitions.scopes import not_understood
from featurestore.definitions.sql import conjuncts, other_arguments, unwrap
from featurestore.prover.bags import Bag
from featurestore.prover.comparisons import compared_exactly
from featurestore.prover.frames import Frame, Peers
from featurestore.prover.relations import Field, Padding, Relation
from featurestore.prover.scalars import condition, evaluate
from featurestore.prover.terms import (
    FALSE,
    NULL,
    Renaming,
    all_of,
    any_of,
    at_most,
    either,
    equivalent,
    free_flag,
    implies,
    negate,
    watermark,
)
from featurestore.prover.values import choice, holds, same
from featurestore.prover.windows import SortKey, among_the_first
from featurestore.prover.worlds import ALWAYS, Both, each, shared

Fields = dict[tuple[str, str], Field]


def join(node: exp.Join, left: Relation, right: Relation, outer: Frame) -> Relation:
    if node.method not in ("", "ASOF") or node.kind not in ("", "INNER", "CROSS", "OUTER", "SEMI", "ANTI"):
        raise not_understood(node, f"A {node.method or node.kind} join")
    if node.method and node.side in ("RIGHT", "FULL"):
        raise not_understood(node, f"An ASOF {node.side} join")
    before = outer.over(left)
    frame, on = before.over(right), node.args.get("on")
    matches = condition(on, frame) if on else ALWAYS
    if node.method == "ASOF":
        nearest, order = _nearest(node, right, before)
        if node.side == "LEFT" and not nearest.agreed and len(order) == 1 and order[0].value.type in TIME_TYPES:
            return _as_of_lookup(left, right, matches, nearest, order[0])
        matches = each(all_of, matches, nearest)
    both = replace(left, fields=left.fields | right.fields, unique=None, tied=left.tied or right.tied)
    if node.kind in ("SEMI", "ANTI"):
        found = some_row(Bag(each(all_of, right.reduced_to([matches]).exists, matches), right.first_variable), before)
        return left.where(found if node.kind == "SEMI" else each(negate, found))
    if node.side in ("RIGHT", "FULL"):
        assert node.parent
        if any(not other_arguments(earlier, "this") for earlier in node.parent.args["joins"][: node.index]):
            raise not_understood(node, f"A {node.side} join after a comma", "Write the comma as CROSS JOIN.")
        return _outer_join(both, left, right, matches, keeps_left=node.side == "FULL")
    if node.side == "LEFT":
        return _left_join(node, replace(left, tied=both.tied), right, matches, before)
    return replace(both, core=each(all_of, left.core, right.core, matches), paddings=left.paddings + right.paddings)


def some_row(bag: Bag, frame: Frame) -> Both:
    return bag.same_in_both() if frame.shows(bag.unchanged()) else bag.any()


def _left_join(node: exp.Join, left: Relation, right: Relation, on: Both, before: Frame) -> Relation:
    match = each(all_of, right.exists, on)
    if match == ALWAYS and right.unique == frozenset():
        return replace(left, fields=left.fields | right.fields)
    stable = before.shows(equivalent(*match))
    if not stable and _is_lookup(node, right, before):
        # There is one row to find, so it is the same candidate whether or not a world has it.
        return replace(left, fields=left.fields | _padded(right.fields, match))
    matched = shared(free_flag())
    if stable:
        exists = shared(any_of(negate(matched.real), match.real))
    else:
        exists = each(either, matched, match, each(negate, Bag(match, right.first_variable).any()))
    padding = Padding(exists, right.own([*exists, *(t for field in right.fields.values() for t in field.value)]))
    fields = left.fields | _padded(right.fields, matched)
    return replace(left, fields=fields, paddings=(*left.paddings, padding), unique=None)


def _padded(fields: Fields, present: Both) -> Fields:
    return {
        name: field._replace(value=each(choice, present, field.value, shared(NULL))) for name, field in fields.items()
    }


def _is_lookup(node: exp.Join, right: Relation, before: Frame) -> bool:
    """Whether ON gives every column of the right side's key a value from the left."""
    if right.unique is None:
        return False
    fixed, tables = set(), {table for table, _ in right.fields}
    for part in conjuncts(node.args.get("on")):
        for key, other in ((part.left, part.right), (part.right, part.left)) if isinstance(part, exp.EQ) else ():
            key = unwrap(key)
            if isinstance(key, exp.Column) and key.table in tables and not _tables_of(other) & tables:
                value, wanted = right.fields[key.table, key.name].value, evaluate(other, before)
                if value.agreed and compared_exactly(value.type, wanted.type) and before.shows(same(*wanted)):
                    fixed.add(value.real)
    return right.unique <= fixed


def _outer_join(both: Relation, left: Relation, right: Relation, on: Both, keeps_left: bool) -> Relation:
    has_left, has_right = shared(free_flag()), shared(free_flag())

    def alone(kept: Relation, other: Relation) -> Both:
        first, rename = watermark(), Renaming.fresh(other.variables)
        partners = Bag(each(rename, each(all_of, other.exists, on)), first)
        return each(all_of, kept.exists, each(negate, partners.any()))

    pair = each(all_of, left.exists, right.exists, on)
    left_alone = alone(left, right) if keeps_left else shared(FALSE)
    exists = each(
        either, has_left, each(either, has_right, pair, left_alone), each(all_of, has_right, alone(right, left))
    )
    fields = _padded(left.fields, has_left) | (_padded(right.fields, has_right) if keeps_left else right.fields)
    return replace(both, fields=fields, core=exists, paddings=())


def _nearest(node: exp.Join, right: Relation, before: Frame) -> tuple[Both, list[SortKey]]:
    """That no other row of the right side is a nearer match, and what decides that."""
    tables, frame = {table for table, _ in right.fields}, before.over(right)
    rivals, order, others = right, [], []
    for part in conjuncts(node.args.get("on")):
        sides = [_tables_of(side) for side in (part.this, part.expression)] if isinstance(part, exp.Binary) else []
        on_right = [side <= tables for side in sides if side and (side <= tables or not side & tables)]
        across = sorted(on_right) == [False, True]
        if across and isinstance(part, exp.LT | exp.LTE | exp.GT | exp.GTE):
            time = evaluate(part.this if on_right[0] else part.expression, frame)
            order.append(SortKey(time, descending=on_right[0] == isinstance(part, exp.LT | exp.LTE)))
        elif not (across and isinstance(part, exp.EQ)):
            # It may be tested before the nearest row is chosen or after, so every rival's answer counts.
            others.append(SortKey(evaluate(part, frame)))
            continue
        rivals = rivals.where(condition(part, frame))
    if len(order) != 1:
        raise not_understood(node, "An ASOF join without exactly one inequality between its sides")
    if before.shows(Bag(rivals.exists, 0).unchanged([key.value for key in order + others])):
        return shared(free_flag()), order + others
    return among_the_first(node, Peers(before.over(rivals), rivals, []), order + others), order + others


def _as_of_lookup(left: Relation, right: Relation, on: Both, nearest: Both, key: SortKey) -> Relation:
    """Each world finds at most one row. If the past does not find the real one, it finds none or one no nearer."""
    eligible = each(all_of, right.exists, on)
    found = all_of(eligible.real, nearest.real)
    other = Renaming.fresh(right.own([*eligible, *key.value]) | right.variables)
    times = (other(key.value.real), key.value.real)
    no_nearer = holds(at_most, *(times if key.descending else times[::-1]))
    finds_other = all_of(free_flag(), other(eligible.past), implies(other(eligible.real), all_of(found, no_nearer)))

    def value(of_row: Both) -> Both:
        otherwise = choice(finds_other, other(of_row.past), NULL)
        return Both(
            choice(found, of_row.real, NULL), choice(all_of(found, eligible.past, nearest.past), of_row.past, otherwise)
        )

    fields = {name: field._replace(value=value(field.value)) for name, field in right.fields.items()}
    return replace(left, fields=left.fields | fields, tied=left.tied or right.tied)


def _tables_of(node: exp.Expr) -> set[str]:
    return {column.table for column in node.find_all(exp.Column)}
