"""The header calls, and what makes each one valid without looking at its query."""

import datetime as dt
import itertools
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainValidator, ValidationError, model_validator

from featurestore.definitions.catalog import AS_OF, MATURES_AT, SUPERSEDED_AT, fold
from featurestore.definitions.durations import DAY, Duration, parse_duration
from featurestore.errors import Error, did_you_mean, listed

SPLITS = ("train", "validation", "calibration", "test")
LONGEST_YEARS = 1000


class BadArgument(Exception):
    """A wrong call in a template. `word` is what to point at."""

    def __init__(self, word: str, message: str, help: str) -> None:
        super().__init__(message)
        self.word, self.message, self.help = word, message, help


def _names(value: Any) -> tuple[str, ...]:
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) and name for name in names):
        raise ValueError('give a name in quotes, or a list of them, as in ["a", "b"]')
    return tuple(dict.fromkeys(names))


def _columns(value: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(fold, _names(value))))


def _column(value: Any) -> str:
    if len(columns := _columns(value)) != 1:
        raise ValueError("name exactly one column")
    return columns[0]


def positive_duration(value: Any) -> Duration:
    length = parse_duration(value) if isinstance(value, str) else None
    if length is None:
        raise ValueError(f'{value!r} is not a length of time: write one such as "30 days", "6 months" or "36 hours"')
    if min(length.months, length.days, length.micros) < 0 or length == Duration():
        raise ValueError(f"{value!r} must be longer than zero")
    if length.months / 12 + length.fixed_micros / (365 * DAY) > LONGEST_YEARS:
        raise ValueError(f"{value!r} must be at most {LONGEST_YEARS} years")
    return length


def literal_day(value: Any) -> dt.date:
    try:
        return dt.date.fromisoformat(str(value))
    except ValueError:
        raise ValueError(f'{value!r} is not a day: write it as a literal, such as "2025-06-30"') from None


def given_day(argument: str, day: str | dt.date) -> dt.date:
    """From a caller, who may hold it as a timestamp at midnight."""
    try:
        return literal_day(str(day).removesuffix(" 00:00:00"))
    except ValueError as error:
        raise Error(f"`{argument}`: {error}.") from None


Names = Annotated[tuple[str, ...], PlainValidator(_names)]
Columns = Annotated[tuple[str, ...], PlainValidator(_columns)]
Column = Annotated[str, BeforeValidator(_column)]
Length = Annotated[Duration, PlainValidator(positive_duration)]
Day = Annotated[dt.date, BeforeValidator(literal_day)]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    def given(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name)]


class SourceHeader(Arguments):
    kind: ClassVar[str] = "source"
    description: str = ""
    key: Columns = ()
    event_time: Column | None = None
    known_at: Column | None = None
    facts: Columns | None = None
    outcomes: dict[Column, Columns] = {}
    revised: bool = False
    tie_break: Columns = ()
    inclusive: bool = False
    static: bool = False
    columns: dict[str, str] = {}
    """For a table that is held elsewhere, and only linted against: its types, in place of a query."""

    @property
    def known_clock(self) -> str | None:
        return self.known_at or self.event_time

    @property
    def vouches_for_all(self) -> bool:
        return self.facts == ("*",)

    @property
    def declared_facts(self) -> tuple[str, ...]:
        clocks = (clock for clock in (self.event_time, self.known_at) if clock)
        return (*self.key, *clocks, *self.tie_break, *(() if self.vouches_for_all else self.facts or ()))

    @property
    def outcome_columns(self) -> list[str]:
        return [column for clock, values in self.outcomes.items() for column in dict.fromkeys((clock, *values))]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.static:
            for name in self.given("event_time", "known_at", "facts", "outcomes", "revised", "tie_break", "inclusive"):
                raise BadArgument(name, f"A static source has no `{name}`.", f"Remove `{name}` or `static=True`.")
            return self
        if not self.event_time:
            help = 'Add `event_time="column"`, or `static=True` if the table never changes.'
            raise BadArgument("source", "A source needs `event_time`: when each row happened.", help)
        if self.facts is None:
            help = 'List them in `facts=[...]`, or vouch for all that are not outcomes with `facts="*"`.'
            raise BadArgument("source", "A source needs `facts`: the columns that are known with the row.", help)
        if self.revised and not self.key:
            raise BadArgument("revised", "A revised source needs `key`.", "Name the column that versions share.")
        if self.tie_break and not self.revised:
            raise BadArgument("tie_break", "`tie_break` orders versions.", "Add `revised=True`, or remove it.")
        declared = [*dict.fromkeys(self.declared_facts), *self.outcome_columns, *[SUPERSEDED_AT] * self.revised]
        for column in (column for column in self.outcome_columns if declared.count(column) > 1):
            help = "A column is known either with its row or at one outcome clock. Keep one of the two."
            raise BadArgument(column, f"`{column}` is declared twice.", help)
        return self


class SpineHeader(Arguments):
    description: str = ""
    entity: Columns
    inputs: Columns = ()

    @property
    def spine(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.entity, AS_OF, *self.inputs)))


class FeatureHeader(SpineHeader):
    kind: ClassVar[str] = "feature"
    event_time: Column | None = None
    known_at: Column | None = None
    ttl: Length | None = None
    tie_break: Columns = ()
    serving: bool = True

    @property
    def is_timeline(self) -> bool:
        return self.known_at is not None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        given = self.given("event_time", "known_at", "ttl", "tie_break")
        if given and not (self.event_time and self.known_at):
            message = f"`{given[0]}` makes this a timeline, which needs both `event_time` and `known_at`."
            raise BadArgument(given[0], message, "Give both. They may name the same column.")
        if given and self.inputs:
            raise BadArgument("inputs", "A timeline has no spine to take `inputs` from.", "Join `spine()` instead.")
        return self


class LabelHeader(SpineHeader):
    kind: ClassVar[str] = "label"
    matures_at: Column | None = None
    horizon: Length | None = None
    event: str | None = None
    competing: Names = ()
    censoring: Names = ()

    @property
    def spine(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*super().spine, MATURES_AT)))

    @property
    def event_codes(self) -> dict[str, int]:
        counted = {name: code for code, name in enumerate((self.event or "", *self.competing), 1)}
        return counted | dict.fromkeys(self.censoring, 0)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.given("matures_at", "horizon")) != 1:
            help = 'Give `horizon="30 days"`, or `matures_at="a dataset column"`.'
            raise BadArgument("label", "A label needs exactly one of `horizon` and `matures_at`.", help)
        if (endings := self.given("competing", "censoring")) and not self.event:
            raise BadArgument(endings[0], f"`{endings[0]}` needs `event`.", 'Name the target in `event="..."`.')
        if len(self.event_codes) != 1 + len(self.competing) + len(self.censoring):
            raise BadArgument("event", "An ending is named twice.", "Each is the event, competing or censoring.")
        return self


class DatasetHeader(Arguments):
    kind: ClassVar[str] = "dataset"
    description: str = ""
    key: Columns = ()
    features: Names = ()
    labels: Names = ()
    splits: dict[str, tuple[Day, Day]] = {}
    data_through: Day | None = None
    group: Columns = ()
    history: Literal["rolling", "frozen"] = "rolling"
    periods: dict[str, tuple[Day, Day]] = {}
    subgroups: Columns = ()

    @property
    def calendar(self) -> dict[str, tuple[dt.date, dt.date]]:
        """The splits in the order of time, however they were listed."""
        return {name: self.splits[name] for name in SPLITS if name in self.splits}

    @property
    def history_through(self) -> dt.date | None:
        """The last day that the features see."""
        if self.history != "frozen":
            return self.data_through
        return min(self.splits["train"][1], self.data_through or dt.date.max)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in (name for name in self.splits if name not in SPLITS):
            raise BadArgument(name, f"There is no split `{name}`.", did_you_mean(name, SPLITS))
        for name, (first, last) in (*self.splits.items(), *self.periods.items()):
            if last < first:
                raise BadArgument(name, f"`{name}` ends before it starts.", "Give its first day, then its last.")
        for (earlier, (_, end)), (later, (start, _)) in itertools.pairwise(self.calendar.items()):
            if start <= end:
                help = f"Splits include both of their days, do not overlap, and go in the order {listed(SPLITS)}."
                raise BadArgument(later, f"`{later}` starts on {start}, but `{earlier}` ends on {end}.", help)
        if self.labels and not self.data_through:
            help = 'Add `data_through="2025-06-30"`, with the last day that the data covers in full.'
            raise BadArgument("labels", "Labels need `data_through`, to tell which of them have matured.", help)
        if self.history == "frozen" and "train" not in self.splits:
            raise BadArgument("history", "History is frozen at the end of `train`.", "Add a `train` split.")
        return self


Header = SourceHeader | FeatureHeader | LabelHeader | DatasetHeader
HEADERS: dict[str, type[Header]] = {h.kind: h for h in (SourceHeader, FeatureHeader, LabelHeader, DatasetHeader)}


def read_arguments[Model: BaseModel](model: type[Model], call: str, arguments: dict[str, Any]) -> Model:
    """Validate the arguments of a template's call, and put the first fault in plain words."""
    for name in arguments:
        if name not in model.model_fields:
            raise BadArgument(name, f"`{call}` has no argument `{name}`.", did_you_mean(name, model.model_fields))
    try:
        return model.model_validate(arguments)
    except ValidationError as invalid:
        fault = invalid.errors()[0]
    name = str(fault["loc"][0])
    if name not in arguments:
        raise BadArgument(call, f"`{call}` needs `{name}`.", f"Add `{name}=...` to the call.")
    help = fault["msg"].removeprefix("Value error, ")
    if name in ("splits", "periods") and fault["type"] != "value_error":
        help = 'give each its first and last day, as in {"train": ["2024-01-01", "2024-12-31"]}'
    raise BadArgument(name, f"`{name}` is not valid.", f"{help[0].upper()}{help[1:]}.")
