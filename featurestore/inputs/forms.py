"""The ways in which numbers, flags and times are written as text."""

import re
from dataclasses import dataclass

from featurestore.definitions.catalog import BOOLEAN, DATE, TIMESTAMP, TIMESTAMPTZ
from featurestore.definitions.sql import literal

NULL_WORDS = (
    "NA",
    "N/A",
    "n/a",
    "#N/A",
    "#DIV/0!",
    "#VALUE!",
    "#REF!",
    "#NUM!",
    "NULL",
    "null",
    "NaN",
    "nan",
    "NaT",
    r"\N",
)
DAY_FIRST, MONTH_FIRST, POINT, COMMA = "day first", "month first", ".", ","
SHORT_YEAR = r"(\d{1,2}[-/](\d{1,2}|[A-Za-z]{3})[-/]\d\d|[0-3]\d\.[01]\d\.\d\d)( \d{1,2}:.*)?"

_CLOCK = r"\d{1,2}:\d{2}(:\d{2}(\.\d+)?)?"
_ISO_DAY = r"\d{4}[-/]\d{1,2}[-/]\d{1,2}"
_OFFSET = r" ?(Z|UTC|GMT|[+-]\d{2}(:?\d{2})?)"
_DAY, _MONTH = r"(0?[1-9]|[12]\d|3[01])", "(0?[1-9]|1[0-2])"
_GAPS = " '\u2019\u00a0\u202f"


@dataclass(frozen=True)
class Form:
    """`parse` is SQL with {} for the text, and gives NULL for text that it cannot read."""

    type: str
    pattern: str | None
    parse: str
    custom: str | None = None
    """The order of day and month, or the decimal mark, that it takes for granted."""
    usual: str | None = None
    """SQL that is true of most text of this form, and of no other that `parse` reads. It is quicker than `pattern`."""

    def read(self, text: str) -> str:
        return self.parse.replace("{}", text)

    def checked(self, text: str) -> str:
        """SQL for the value, which is NULL unless the text has this form."""
        if self.pattern is None:
            return self.read(text)
        return f"case when regexp_full_match({text}, {literal(self.pattern)}) then {self.read(text)} end"

    def if_usual(self, text: str) -> str:
        return f"case when {self.usual.replace('{}', text)} then {self.read(text)} end" if self.usual else "null"

    def may_fit(self, text: str) -> bool:
        return self.pattern is None or bool(re.fullmatch(self.pattern, text, re.ASCII))


def given_form(format: str, type: str) -> Form:
    return Form(type, None, _strptime([format], type))


def _strptime(formats: list[str], type: str, text: str = "{}") -> str:
    return f"try_strptime({text}, [{', '.join(map(literal, formats))}])::{type}"


def _dated(pattern: str, days: list[str], order: str | None = None) -> list[Form]:
    clocks = [" %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
    formats = [day + clock for day in days for clock in clocks]
    # strptime would round the digits past the sixth.
    text = r"regexp_replace(regexp_replace({}, '(:\d\d\.\d{6})\d+', '\1'), '(\d{4}),', '\1')"
    zoned = _strptime([f"{format}{gap}%z" for format in formats for gap in ("", " ")], TIMESTAMPTZ, text)
    return [
        Form(DATE, pattern, _strptime(days, DATE), order),
        Form(TIMESTAMP, f"{pattern}(,? {_CLOCK}( [AaPp][Mm])?)?", _strptime(days + formats, TIMESTAMP, text), order),
        Form(TIMESTAMPTZ, rf"{pattern},? {_CLOCK}( [AaPp][Mm])? ?[+-]\d\d:?\d\d", zoned, order),
    ]


def _grouped(decimal: str, thousands: str) -> list[Form]:
    marks = f"[{thousands}{_GAPS}]"
    whole = rf"[+-]?(0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}({marks}\d{{3}}){{1,4}})"
    bare = f"regexp_replace({{}}, {literal(marks)}, '', 'g')"
    fraction = rf"([{decimal}]\d+([eE][+-]\d+)?)?"
    return [
        Form("BIGINT", whole, f"try_cast({bare} as bigint)", decimal),
        Form("DOUBLE", whole + fraction, f"try_cast(replace({bare}, ',', '.') as double)", decimal),
    ]


# The first that fits is taken. A number with a leading zero, or too long to hold, is an id, and so is 12E3.
FORMS = [
    Form("BIGINT", r"[+-]?(0|[1-9]\d*)", "try_cast({} as bigint)", usual="try_cast({} as bigint)::varchar = {}"),
    Form(
        "DOUBLE",
        r"[+-]?((0|[1-9]\d{0,14})|(0|[1-9]\d*)?\.\d+([eE][+-]?\d+)?|\d(\.\d*)?[eE][+-]\d+|[1-9]\d*\.|[Ii]nf(inity)?)",
        "try_cast({} as double)",
        POINT,
        "ascii({}) between ascii('1') and ascii('9') and contains({}, '.') and not contains({}, '_') "
        "and not contains({}, '.e') and not contains({}, '.E')",
    ),
    *_grouped(POINT, COMMA),
    *_grouped(COMMA, POINT),
    Form(BOOLEAN, "(?i)true|false", "try_cast({} as boolean)"),
    Form(DATE, _ISO_DAY, "try_cast({} as date)", usual="{} like '____-__-__'"),
    Form(TIMESTAMP, f"{_ISO_DAY}([ T]{_CLOCK})?", "try_cast({} as timestamp)", usual="{} like '____-__-_____:__:__'"),
    Form(TIMESTAMPTZ, rf"{_ISO_DAY}[ T]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(:\d\d)?)", "try_cast({} as timestamptz)"),
    Form(
        TIMESTAMPTZ,
        f"{_ISO_DAY}([ T]{_CLOCK}({_OFFSET})?)?",
        r"try_cast(regexp_replace(regexp_replace({}, ' ([+-]|Z)', '\1'), "
        r"'([ T]\d+:\d+)([Z+ -])', '\1:00\2') as timestamptz)",
    ),
    *_dated(r"\d{4}[-./]\d{1,2}[-./]\d{1,2}", ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"]),
    *_dated(r"\d{1,2}[- ][A-Za-z]{3,9}[- ]\d{4}", ["%d-%b-%Y", "%d %b %Y", "%d %B %Y"]),
    *_dated(r"[A-Za-z]{3,9} \d{1,2}, \d{4}", ["%b %d, %Y", "%B %d, %Y"]),
    *_dated(rf"{_DAY}[-./]{_MONTH}[-./]\d{{4}}", ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y"], DAY_FIRST),
    *_dated(rf"{_MONTH}[-/]{_DAY}[-/]\d{{4}}", ["%m/%d/%Y", "%m-%d-%Y"], MONTH_FIRST),
]
