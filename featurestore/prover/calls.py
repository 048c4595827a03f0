"""What a function gives in both worlds, by its name and the values of its arguments."""

import functools
from collections.abc import Sequence

from featurestore.definitions.catalog import DATE, TIME_TYPES, TIMESTAMP, TIMESTAMPTZ
from featurestore.definitions.durations import UNITS
from featurestore.definitions.functions import STRICT_FUNCTIONS
from featurestore.prover.arithmetic import as_time, length_of, understood
from featurestore.prover.comparisons import equals, has_span, less, of_one_type
from featurestore.prover.frames import Frame
from featurestore.prover.instants import INTERVAL
from featurestore.prover.terms import NULL, Nulls, any_of
from featurestore.prover.values import choice, constant_value, is_null, is_true
from featurestore.prover.worlds import Both, each, opaque, shared

_NAMED_PARTS = {"epoch": "epoch"} | {part + s: part for part in ("year", "month", "day") for s in ("", "s")}
_RETURN_TYPES = {"make_date": DATE} | dict.fromkeys(
    ("make_timestamp", "strptime", "to_timestamp", "try_strptime"), TIMESTAMP
)


def call(name: str, values: list[Both], frame: Frame) -> Both:
    if name in ("coalesce", "ifnull"):
        return coalesce(values, frame)
    if name == "nullif":
        return each(choice, each(is_true, equals(frame.proof, *values)), shared(NULL), values[0])
    if name in ("least", "greatest") and len(values) < 6:
        times = [value for value in of_one_type(frame.proof, values) if value.real is not NULL]
        spans = len({time.type for time in times}) == 1 and all(map(has_span, times))
        if spans or (times and all(time.type in TIME_TYPES for time in times)):
            return extreme_time(times, frame, least=name == "least")
    if name.startswith("to_") and (unit := UNITS.get(name[3:])):
        exact = length_of(values[0], lambda count: unit * count if isinstance(count, int) else None)
        return exact or opaque(name, *values, nulls=Nulls.WITH_ARGUMENTS_OR_ALONE, type=INTERVAL)
    word = str(constant_value(values[0].real)).lower() if values and values[0].agreed else ""
    if name in ("date_part", "datepart") and word in _NAMED_PARTS:
        return call(_NAMED_PARTS[word], values[1:], frame)
    if name == "timezone" and word == "utc" and values[-1].type in TIME_TYPES:
        return as_time(values[-1], TIMESTAMP if values[-1].type == TIMESTAMPTZ else TIMESTAMPTZ)
    nulls = Nulls.WITH_ARGUMENTS_OR_ALONE if name in STRICT_FUNCTIONS else Nulls.ANY_TIME
    return understood(name, values) or opaque(name, *values, nulls=nulls, type=_RETURN_TYPES.get(name))


def coalesce(values: Sequence[Both], frame: Frame) -> Both:
    return functools.reduce(
        lambda rest, first: each(lambda a, b: choice(is_null(a), b, a), first, rest),
        reversed(of_one_type(frame.proof, values)),
    )


def extreme_time(values: Sequence[Both], frame: Frame, least: bool) -> Both:
    def better(a: Both, b: Both) -> Both:
        beats = less(frame.proof, *((b, a) if least else (a, b)))
        return each(lambda x, y, wins: choice(any_of(is_null(x), is_true(wins)), y, x), a, b, beats)

    return functools.reduce(better, values)
