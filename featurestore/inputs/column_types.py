"""Decide the type of each column of text from all of its values, and the order of day and month from the whole file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from featurestore.definitions.catalog import DATE, TIME_TYPES, TIMESTAMP, TIMESTAMPTZ, UNTYPED, VARCHAR, fold
from featurestore.definitions.definition import ReadOptions
from featurestore.definitions.sql import literal, quote
from featurestore.errors import Error
from featurestore.storage.database import Database

# In a column that is otherwise numbers or times, these mean NULL. Among other text they stay text: NA is a country.
_NULL_WORDS = (
    r"'', 'NA', 'N/A', 'n/a', '#N/A', '#DIV/0!', '#VALUE!', '#REF!', '#NUM!', 'NULL', 'null', 'NaN', 'nan', 'NaT', '\N'"
)
_CLOCK = r"\d{1,2}:\d{2}(:\d{2}(\.\d+)?)?"
_ISO_DAY = r"\d{4}[-/]\d{1,2}[-/]\d{1,2}"
_OFFSET = r" ?(Z|UTC|[+-]\d{2}(:?\d{2})?)"
_SAMPLE = 200


@dataclass(frozen=True)
class Form:
    """One way of writing values. `parse` is SQL with {} for the text, and gives NULL for text that it cannot read."""

    type: str
    pattern: str | None
    parse: str
    day_first: bool | None = None

    def read(self, text: str) -> str:
        return self.parse.replace("{}", text)

    def fits(self, text: str) -> str:
        matches = f"regexp_full_match({text}, {literal(self.pattern)}) and " if self.pattern else ""
        return f"({text} is null or ({matches}{self.read(text)} is not null))"


def _strptime(formats: list[str], type: str) -> str:
    return f"try_strptime({{}}, [{', '.join(map(literal, formats))}])::{type}"


def _dated(pattern: str, days: list[str], day_first: bool | None = None) -> list[Form]:
    times = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
    with_time = _strptime([day + time for day in days for time in times], TIMESTAMP)
    return [
        Form(DATE, pattern, _strptime(days, DATE), day_first),
        Form(TIMESTAMP, f"{pattern}( {_CLOCK}( [AaPp][Mm])?)?", with_time, day_first),
    ]


# A number with a leading zero, or too long to hold, is an id and stays text. So is 12E3.
_FORMS = [
    Form("BIGINT", r"[+-]?(0|[1-9]\d*)", "try_cast({} as bigint)"),
    Form(
        "DOUBLE",
        r"[+-]?((0|[1-9]\d{0,14})|(0|[1-9]\d*)?\.\d+([eE][+-]?\d+)?|\d(\.\d*)?[eE][+-]\d+|[1-9]\d*\.|[Ii]nf(inity)?)",
        "try_cast({} as double)",
    ),
    Form("BOOLEAN", "(?i)true|false", "try_cast({} as boolean)"),
    Form(DATE, _ISO_DAY, "try_cast({} as date)"),
    Form(TIMESTAMP, f"{_ISO_DAY}([ T]{_CLOCK})?", "try_cast({} as timestamp)"),
    Form(
        TIMESTAMPTZ,
        f"{_ISO_DAY}([ T]{_CLOCK}({_OFFSET})?)?",
        r"try_cast(regexp_replace(regexp_replace({}, ' ([+-]|Z)', '\1'), "
        r"'([ T]\d+:\d+)([Z+-])', '\1:00\2') as timestamptz)",
    ),
    *_dated(r"\d{1,2}[- ][A-Za-z]{3,9}[- ]\d{4}", ["%d-%b-%Y", "%d %b %Y", "%d %B %Y"]),
    *_dated(r"[A-Za-z]{3,9} \d{1,2}, \d{4}", ["%b %d, %Y", "%B %d, %Y"]),
    *_dated(r"\d{1,2}[-./]\d{1,2}[-./]\d{4}", ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y"], day_first=True),
    *_dated(r"\d{1,2}[-/]\d{1,2}[-/]\d{4}", ["%m/%d/%Y", "%m-%d-%Y"], day_first=False),
]
_DECIMAL_COMMA = Form("DOUBLE", r"[+-]?(0|[1-9]\d{0,14})(,\d+)?", "try_cast(replace({}, ',', '.') as double)")


def type_columns(
    database: Database,
    label: str,
    table: str,
    names: list[str],
    options: ReadOptions,
    declared: Mapping[str, str],
    decimal_commas: bool,
) -> dict[str, str]:
    """For each column of a table of text, the SQL that gives it its type."""
    texts = {name: _text(name) for name in names}
    every_form = _forms(options) + [_DECIMAL_COMMA] * decimal_commas
    undecided = {name: every_form for name in names if declared.get(fold(name), DATE) in TIME_TYPES}
    # A sample only rules forms out, which spares the whole column most of the tests.
    for rows in (f"(from {table} limit {_SAMPLE})", table):
        undecided = _fitting(database, rows, undecided, texts)
    day_first = _day_first(database, label, table, undecided, texts)
    columns = {}
    for name in names:
        forms = [form for form in undecided.get(name, ()) if form.day_first in (None, day_first)]
        if type := declared.get(fold(name)):
            times = [form for form in forms if form.type in TIME_TYPES]
            columns[name] = _as_declared(database, label, table, name, type, times)
        elif len(undecided[name]) == len(every_form):  # Only NULLs fit every form.
            columns[name] = f"null::{UNTYPED}"
        else:
            if forms[:1] == [_DECIMAL_COMMA]:
                _require_no_thousands(database, label, table, name)
            columns[name] = forms[0].read(texts[name]) if forms else quote(name)
    return columns


def _text(name: str) -> str:
    trimmed = f"trim({quote(name)})"
    return f"(case when {trimmed} not in ({_NULL_WORDS}) then {trimmed} end)"


def _forms(options: ReadOptions) -> list[Form]:
    given = [(options.dateformat, DATE), (options.timestampformat, TIMESTAMP)]
    return [Form(type, None, _strptime([format], type)) for format, type in given if format] + _FORMS


def _fitting(
    database: Database, rows: str, forms: dict[str, list[Form]], texts: Mapping[str, str]
) -> dict[str, list[Form]]:
    """Of each column's forms, those that fit all these rows."""
    fitting = {}
    for name, candidates in forms.items():
        tests = ", ".join(f"bool_and({form.fits('text')})" for form in candidates)
        values = f"select distinct {texts[name]} as text from {rows}"
        answers = database.execute(f"select {tests} from ({values})")[0] if candidates else ()
        fitting[name] = [form for form, fits in zip(candidates, answers, strict=True) if fits is not False]
    return fitting


def _day_first(
    database: Database, label: str, table: str, forms: dict[str, list[Form]], texts: Mapping[str, str]
) -> bool | None:
    orders = {
        name: {form.day_first for form in candidates}
        for name, candidates in forms.items()
        if candidates and candidates[0].day_first is not None
    }
    agreed = set.intersection(*orders.values()) if orders else {None}
    if len(agreed) == 1:
        return agreed.pop()
    name = next(iter(orders))
    (example,) = database.execute(f"select max({texts[name]}) from {table}")[0]
    cause = f"`{name}` has dates such as {example}, and nothing in the file tells whether the day or the month is first"
    if not agreed:
        cause = "some columns put the day first and others the month"
    option, time = ("dateformat", "") if forms[name][0].type == DATE else ("timestampformat", " %H:%M")
    raise Error(f'{label}: {cause}. Say which, with `{option}="%d/%m/%Y{time}"` or `{option}="%m/%d/%Y{time}"`.')


def _require_no_thousands(database: Database, label: str, table: str, name: str) -> None:
    grouped = rf"regexp_full_match({_text(name)}, '[+-]?[1-9]\d{{0,2}},\d{{3}}')"
    ambiguous, example = database.execute(
        f"select bool_and({grouped}), max({_text(name)}) from {table} where ',' in {quote(name)}"
    )[0]
    if ambiguous:
        cure = f'Read it as text with `types={{"{name}": "varchar"}}`, and convert it in the source.'
        raise Error(
            f"{label}: `{name}` has numbers such as {example}, whose comma may mark decimals or thousands. {cure}"
        )


def _as_declared(database: Database, label: str, table: str, name: str, type: str, times: list[Form]) -> str:
    if type == VARCHAR:
        return quote(name)
    text = _text(name)
    value = f"try_cast({times[0].read(text) if times else text} as {type})"
    # DuckDB would round 1.6 to an integer.
    rounded = f" or try_cast({text} as double) <> {value}" if "INT" in type and type != "INTERVAL" else ""
    if bad := database.examples(
        f"select {quote(name)} from {table} where ({text} is not null and {value} is null){rounded}"
    ):
        raise Error(f"{label}: `{name}` is declared {type}, but not all its values are. Correct them, or `types`.{bad}")
    return value
