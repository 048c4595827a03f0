"""The many ways to say that a stamp has passed, and near misses of each."""

from tests.soundness.grammar.draft import Time
from tests.soundness.world import DATE, TIMESTAMP

_FLIPPED = {"<": ">", "<=": ">="}
_OPPOSITE = {"<": ">=", "<=": ">"}
_PERIODS = ["hour", "day", "day", "week", "month", "quarter", "year"]
_LENGTHS = ["1 hour", "12 hour", "24 hour", "35 hour", "36 hour", "1 day", "1 day", "2 day", "1 week", "1 month"]
_NEVER = ["timestamp '9999-12-31'", "'infinity'::timestamp", "date '2100-01-01'", "'2999-01-01'"]


def last_known(stamp, now, inclusive=False):
    """The operator and the limit that hold of just the stamps that have passed."""
    time = now.time
    if now.through and time.type == DATE:
        return ("<=", time) if stamp.type == DATE else ("<", Time(f"({time} + 1)", DATE))
    if stamp.type == DATE:
        return "<", time if time.type == DATE else Time(f"{time}::date", DATE)
    return "<=" if inclusive or now.through else "<", time


def passed(draft, stamp, now, inclusive=False, spellings=None):
    """That the stamp has passed, or something stronger. If the draft slips, something weaker."""
    operator, limit = last_known(stamp, now, inclusive)
    if draft.slips():
        operator, limit = draft.pick(("<=", limit), ("<=", now.time), ("<", now.time), ("<", _later(draft, limit)))
    return draft.pick(*spellings or _SPELLINGS)(draft, stamp, operator, limit)


def unusually_passed(draft, stamp, now, inclusive=False):
    return passed(draft, stamp, now, inclusive, _UNUSUAL_SPELLINGS)


def pending(draft, stamp, now, inclusive=False):
    operator, limit = last_known(stamp, now, inclusive)
    later = f"{stamp} {draft.usually(_OPPOSITE[operator], '>', '>=')} {limit}"
    or_never = Time(f"coalesce({stamp}, {draft.pick(*_NEVER)})::{stamp.type}", stamp.type)
    safe = draft.pick(
        f"not ({unusually_passed(draft, or_never, now, inclusive)})",
        f"not ({unusually_passed(draft, or_never, now, inclusive)})",
        f"({stamp} is null or {later})",
        f"coalesce({later}, true)",
        f"({passed(draft, stamp, now, inclusive)}) is not true",
        f"not coalesce({passed(draft, stamp, now, inclusive)}, false)",
        f"coalesce({stamp}, {draft.pick(*_NEVER)}) {_OPPOSITE[operator]} {limit}",
        f"({stamp} {operator} {limit}) is distinct from true",
    )
    return draft.usually(safe, f"{stamp} is null", later, f"not ({stamp} {operator} {limit})")


def is_known(draft, history, now):
    """That a row of the history is known."""
    clock = draft.usually(history.known_at, *history.times)
    if history.outcomes and draft.chance(0.06):
        clock = draft.pick(*history.outcomes)  # Enough, where an outcome cannot come before its row.
    if "shipped_at" in history.times and draft.chance(0.5):
        delayed = Time(f"({history}.shipped_at + interval {draft.pick(35, 36, 36, 48)} hour)", TIMESTAMP)
        return passed(draft, delayed, now)
    return passed(draft, history.time(clock), now, history.inclusive)


def is_recent(draft, history, as_of):
    return f"{draft.pick(*history.fact_times)} {draft.pick('>', '>=')} {as_of} - {length(draft)}"


def length(draft):
    count, unit = draft.pick(*_LENGTHS).split()
    plain = f"interval {count} {unit}"
    return draft.pick(
        *[plain] * 5, f"interval '{count} {unit}s'", f"to_{unit}s({count})", f"{count} * interval 1 {unit}"
    )


def period(draft):
    """A function that gives the start of a time's period, and the period's length."""
    unit, width = draft.pick(*_PERIODS), draft.pick("5 hour", "1 day", "3 day", "1 week", "1 month", "5 month")
    return draft.pick(
        (lambda time: Time(f"date_trunc('{unit}', {time})", TIMESTAMP), f"interval 1 {unit}"),
        (lambda time: Time(f"date_trunc('{unit}', {time})", TIMESTAMP), f"interval 1 {unit}"),
        (lambda time: Time(f"time_bucket(interval {width}, {time})", time.type), f"interval {width}"),
        (lambda time: Time(f"{time}::date", DATE), "interval 1 day"),
        (lambda time: Time(f"make_date(year({time}), month({time}), 1)", DATE), "interval 1 month"),
    )


def _earlier(draft, time):
    return draft.pick(
        Time(f"({time} - {length(draft)})", TIMESTAMP),
        Time(f"({time}::date - {draft.pick(0, 1, 2)})", DATE),
        Time(f"date_add({time}, -interval 1 day)", TIMESTAMP),
        Time(f"last_day({time} - interval 1 month)", DATE),
        Time(f"least({time}, timestamp '2024-03-01')", TIMESTAMP),
        period(draft)[0](time),
    )


def _later(draft, time):
    start, width = period(draft)
    return draft.pick(
        Time(f"({time} + {length(draft)})", TIMESTAMP),
        Time(f"({time} + interval 1 microsecond)", TIMESTAMP),
        Time(f"({time}::date + 1)", DATE),
        Time(f"({start(time)} + {width})", TIMESTAMP),
        Time(f"(last_day({time}) + {draft.pick(0, 1)})", DATE),
        Time(f"greatest({time}, timestamp '2024-03-01')", TIMESTAMP),
    )


def _plain(draft, stamp, operator, limit):
    return draft.pick(
        f"{stamp} {operator} {limit}", f"{stamp} {operator} {limit}", f"{limit} {_FLIPPED[operator]} {stamp}"
    )


def _by_logic(draft, stamp, operator, limit):
    test, opposite = f"{stamp} {operator} {limit}", f"{stamp} {_OPPOSITE[operator]} {limit}"
    last = limit if operator == "<=" else f"{limit} - interval 1 {draft.pick('microsecond', 'day')}"
    return draft.pick(
        f"not ({opposite})",
        f"not {opposite}",
        f"({opposite}) is false",
        f"coalesce({test}, false)",
        f"case when {opposite} then false else {stamp} is not null end",
        f"({stamp} <= {limit} and {stamp} <> {limit})",
        f"({stamp} between {limit} - {length(draft)} and {last})",
        f"({stamp} not between {limit} and timestamp '9999-12-31')",
        f"({test})::int = 1",
        f"{stamp}::date in ({limit}::date - 1, {limit}::date - {draft.pick(0, 2, 2)})",
    )


def _by_choice(draft, stamp, operator, limit):
    return draft.pick(
        f"coalesce({stamp}, {draft.pick(*_NEVER, limit)}) {operator} {limit}",
        f"least({stamp}, {limit}) {draft.usually('<', '<=')} {limit}",
        f"greatest({stamp}, {limit} - {length(draft)}) {operator} {limit}",
        f"nullif(least({stamp}, {limit}), {limit}) is not null",
        f"{stamp} {operator} coalesce({_earlier(draft, limit)}, {limit})",
        f"{stamp}::{draft.pick('timestamp', 'timestamptz', 'timestamp_s')} {operator} {limit}::timestamp",
    )


def _with_room(draft, stamp, operator, limit):
    if draft.chance(0.5):
        return _plain(draft, stamp, draft.pick(operator, operator, "<="), _earlier(draft, limit))
    return _plain(draft, _later(draft, stamp), draft.pick(operator, "<="), limit)


def _by_periods(draft, stamp, operator, limit):
    start, width = period(draft)
    return draft.pick(
        f"{start(stamp)} {draft.usually('<', '<=')} {start(limit)}",
        f"{start(stamp)} + {width} <= {limit}",
        f"{start(stamp)} = {start(limit)} - {width}",
        f"{start(stamp)} = {start(Time(f'({limit} - {draft.usually(width, length(draft))})', TIMESTAMP))}",
        f"last_day({stamp}) < {draft.pick(f'last_day({limit})', f'{limit}::date', limit)}",
    )


def _by_distance(draft, stamp, operator, limit):
    unit, more = draft.pick("second", "minute", *_PERIODS), _FLIPPED[operator]
    count = draft.pick("> 0", ">= 1", ">= 1", "= 1", "between 1 and 3", "> 0.5", "- 1 >= 0", ">= 0", "> -1")
    return draft.pick(
        f"date_diff('{unit}', {stamp}, {limit}) {count}",
        f"date_sub('{unit}', {stamp}, {limit}) {count}",
        f"{draft.pick('date_diff', 'date_sub')}('{unit}', {limit}, {stamp}) {draft.pick('< 0', '<= -1', '<= 0')}",
        f"{limit}::date - {stamp}::date {count}",
        f"{limit}::timestamp - {stamp} {more} {draft.pick('interval 0 day', length(draft))}",
        f"epoch({stamp}) {draft.pick('', '', '+ 1 ', '- 1 ')}{operator} epoch({limit})",
        f"(epoch({limit}) - epoch({stamp})) / 3600 {count}",
        f"extract(epoch from {limit}::timestamp - {stamp}) {more} 0",
        f"extract(day from {limit}::timestamp - {stamp}) {count}",
        f"date_diff('day', {stamp}, {limit}) // {draft.pick(2, 7)} {count}",
        f"{draft.pick('floor', 'ceil', 'trunc')}(epoch({limit}::timestamp - {stamp}) / 86400) {count}",
        f"(year({limit}) - year({stamp})) * 12 + month({limit}) - month({stamp}) {count}",
        f"(year({limit}) = year({stamp}) and month({stamp}) {draft.usually('<', '<=')} month({limit}))",
    )


def _by_number_of_period(draft, stamp, operator, limit):
    start = draft.pick("date '2024-01-01'", "date '2024-03-01'")
    number = draft.pick(
        "epoch_ms({0})",
        "year({0})",
        "yearweek({0})",
        "(year({0}) * 12 + month({0}))",
        "(extract(year from {0}) * 100 + extract(month from {0}))",
        "strftime({0}, '%Y%m%d')::int",
        "floor(epoch({0}) / 86400)",
        "(epoch({0}) / 3600)::bigint",
        f"(date_diff('day', {start}, {{0}}) // 7)",
        f"ceil(date_diff('hour', {start}, {{0}}) / 5)::int",
        f"date_sub('day', {start}, {{0}})::int",
    )
    text = f"strftime({{0}}, '{draft.pick('%Y-%m', '%Y-%m-%d', '%Y-%m-%d %H:%M', '%d-%m-%Y')}')"
    text = draft.pick(text, text, f"left({{0}}::varchar, {draft.pick(4, 7, 9, 10)})")
    early, late, gap = number.format(stamp), number.format(limit), draft.usually(1, 0)
    return draft.pick(
        f"{early} {draft.usually('<', '<=')} {late}",
        f"{early} between {late} - 3 and {late} - {gap}",
        f"{early} + {gap} = {late}",
        f"{text.format(stamp)} = {text.format(f'({limit} - {length(draft)})')}",
        f"{text.format(stamp)} {draft.usually('<', '<=')} {text.format(limit)}",
    )


def _by_listed_steps(draft, stamp, operator, limit):
    first = draft.usually(0, -1)
    steps = draft.pick(f"unnest([{first}, 2])", f"(values ({first}), (1))", f"range({first}, 3)")
    steps = draft.pick(steps, f"range({first}, 20)", f"generate_series(30, {first}, -1)")
    back = draft.pick("to_days(k::int)", "k * interval 1 month", "interval (k) hour")
    last = f"{limit}::date - {draft.usually(1, 0)}"
    days = f"{draft.pick('range', 'generate_series')}({limit}::date - 5, {last}, interval 1 day)"
    return draft.pick(
        f"exists (select 1 from {steps} as steps(k) where {stamp} {operator} {limit} - {back})",
        f"exists (select 1 from {steps} as steps(k) where {stamp}::date = {limit}::date - (k + 1)::int)",
        f"exists (select 1 from {steps} as steps(k) where date_diff('day', {stamp}, {limit}) = k + 1)",
        f"exists (select 1 from {days} as days(d) where {stamp}::date = d)",
    )


def _moved_about(draft, stamp, operator, limit):
    """Whether this is safe is hard to say, which is what the prover is for."""
    step = length(draft)
    if draft.chance(0.4):
        sign = draft.pick("+", "-")
        return draft.pick(
            f"{stamp} {sign} {step} {operator} {limit} {sign} {step}", f"{stamp} {operator} {limit} - {step} + {step}"
        )
    for _ in range(draft.pick(2, 2, 3)):
        if draft.chance(0.5):
            stamp = draft.pick(_earlier, _later, _later)(draft, stamp)
        else:
            limit = draft.pick(_earlier, _earlier, _later)(draft, limit)
    return _plain(draft, stamp, draft.pick("<", "<="), limit)


_UNUSUAL_SPELLINGS = [_by_logic, _by_choice, _with_room, _by_periods, _by_distance, _by_distance, _moved_about]
_UNUSUAL_SPELLINGS += [_by_number_of_period, _by_listed_steps]
_SPELLINGS = [*[_plain] * 12, *_UNUSUAL_SPELLINGS]
