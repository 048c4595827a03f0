"""Window calls with every frame and direction. Wherever a tie would show, the order ends in the row's id."""

from tests.soundness.grammar.values import condition, fact
from tests.soundness.world import DATE


def window(draft, row, partition, free=False, value=None):
    """A window that looks back along the known clock or, if it is `free`, anywhere."""
    value, anywhere = value or fact(draft, row), free or draft.slips()
    time = row.time(draft.pick(*row.times)) if draft.slips() else row.known
    descending = draft.chance(0.25)
    back = not descending if not anywhere else draft.chance(0.5)
    by_time = f"{time} {'desc' if descending else 'asc'}{draft.pick('', '', '', ' nulls first', ' nulls last')}"
    total = f"{by_time}, {row}.id"
    over = f"partition by {partition} " if partition else ""
    fold = f"{draft.pick('sum', 'sum', 'count', 'min', 'max', 'avg')}({draft.pick('', '', '', 'distinct ')}{value})"
    fold += f" filter (where {condition(draft, row)})" if draft.chance(0.15) else ""
    picked = draft.pick(f"first_value({value})", f"last_value({value})", f"nth_value({value}, 2)")
    picked = draft.pick(picked, picked, f"last_value({value} ignore nulls)", f"first_value({value} order by {row}.id)")
    shift = f"{'lag' if back else 'lead'}({value}{draft.pick('', '', ', 2', ', 1, 0', ', -1', ' ignore nulls')})"
    ranks = [
        f"row_number() over ({over}order by {total})",
        f"{draft.pick('rank', 'dense_rank')}() over ({over}order by {by_time})",
    ]
    options = [
        f"{fold} over ({over}order by {total} {_frame(draft, 'rows', back, ['1', '2'])})",
        f"{fold} over ({over}order by {by_time} {_frame(draft, 'range', back, _distances(time))})",
        f"{fold} over ({over}order by {by_time} {_frame(draft, 'groups', back, ['1', '2'])})",
        f"{picked} over ({over}order by {total} {_frame(draft, 'rows', back, ['1', '2'])})",
        f"{shift} over ({over}order by {total})",
        *([f"{fold} over ({over}order by {by_time})", draft.pick(*ranks)] if back else []),
    ]
    if anywhere or draft.chance(0.1):
        own_frame = draft.pick("", " rows 2 preceding", " rows between 1 preceding and 1 following")
        options += [
            f"{fold} over ({over.strip()})",
            f"day({draft.pick('min', 'min', 'max')}({row.time(draft.pick(*row.times))}) over ({over.strip()}))",
            f"{picked} over ({over}order by {total} rows between unbounded preceding and unbounded following)",
            f"{draft.pick('ntile(2)', 'percent_rank()', 'cume_dist()')} over ({over}order by {total})",
            f"{fold} over ({over}order by {row}.amount, {row}.id rows between 1 preceding and 1 following)",
            f"{draft.pick('row_number(', 'rank(', f'lag({value} ', f'lead({value} ')}order by {row}.amount, {row}.id) "
            f"over ({over}order by {total}{own_frame})",
        ]
    return draft.pick(*options)


def _distances(time):
    return [
        "interval 1 hour",
        "interval 1 day",
        "interval 7 day",
        "interval 1 month",
        *["1", "2"] * (time.type == DATE),
    ]


def _frame(draft, unit, back, distances):
    side, other = ("preceding", "following") if back else ("following", "preceding")
    far = f"{draft.pick('unbounded', distances[-1], draft.pick(*distances))} {side}"
    near = draft.pick("current row", "current row", f"{distances[0]} {side}")
    near = draft.usually(near, f"{distances[0]} {other}", f"unbounded {other}")
    if back and near == "current row" and draft.chance(0.2):
        return f"{unit} {far}"
    exclusion = draft.pick(*[""] * 5, " exclude current row", " exclude group", " exclude ties")
    return f"{unit} between {f'{far} and {near}' if back else f'{near} and {far}'}{exclusion}"
