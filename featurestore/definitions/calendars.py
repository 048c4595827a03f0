"""`calendar(start, end, every)`: the instants at which a dataset predicts."""

import datetime as dt
from typing import Any

from featurestore.definitions.headers import BadArgument, positive_duration

MOST_INSTANTS = 10_000_000


def calendar_sql(start: Any, end: Any, every: Any = "1 day") -> str:
    first, last = _instant(start), _instant(end)
    try:
        step = positive_duration(every)
    except ValueError as error:
        raise BadArgument("calendar", "The calendar's step is not valid.", f"{error}.") from None
    if last < first:
        raise BadArgument("calendar", "The calendar ends before it starts.", "Give `start`, then `end`.")
    steps = (last - first) // dt.timedelta(days=28 * step.months, microseconds=step.fixed_micros) + 1
    if steps > MOST_INSTANTS:
        message = f"The calendar has {steps:,} instants, and the limit is {MOST_INSTANTS:,}."
        raise BadArgument("calendar", message, "Use a longer step or a shorter range.")
    # Each instant is counted from the start, so that month ends do not drift.
    instant = f"timestamp '{first}' + {step.sql} * n"
    type = "date" if first.time() == dt.time() and not step.micros else "timestamp"
    return (
        f"(select ({instant})::{type} as as_of from range({steps}) as steps(n) where {instant} <= timestamp '{last}')"
    )


def _instant(value: Any) -> dt.datetime:
    try:
        instant = dt.datetime.fromisoformat(str(value))
    except ValueError:
        help = 'Write a literal such as "2025-01-31" or "2025-01-31 06:00".'
        raise BadArgument("calendar", f"{value!r} is not a date or a time.", help) from None
    return instant.astimezone(dt.UTC).replace(tzinfo=None) if instant.tzinfo else instant
