"""Give each column of text the type that all of its values have, and write the table as Parquet."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import duckdb

from featurestore.definitions.catalog import DATE, TIME_TYPES, TIMESTAMP, TIMESTAMPTZ, UNTYPED, VARCHAR, fold, is_number
from featurestore.definitions.definition import ReadOptions
from featurestore.definitions.sql import literal, quote
from featurestore.errors import Error, did_you_mean
from featurestore.inputs import words
from featurestore.inputs.customs import Ambiguous, choose_forms
from featurestore.inputs.forms import COMMA, DAY_FIRST, FORMS, MONTH_FIRST, NULL_WORDS, POINT, Form, given_form
from featurestore.inputs.words import WORDS, cleaned, is_untidy
from featurestore.storage.database import Database

TEXT_FORMAT = 3
"""Part of every cache key and snapshot name. Raise it when the same text would be read differently."""
_SAMPLE = 1000
_MISFIT = "a value does not fit"


@dataclass(frozen=True)
class TextTable:
    """A relation whose columns are all text."""

    rows: str
    point_is_usual: bool = True
    never_numbers: Collection[str] = ()


class Typing:
    """The first rows suggest types, which are checked as the rest is written. A misfit has whole columns decide."""

    def __init__(self, database: Database, text: TextTable, options: ReadOptions, round_up: bool) -> None:
        self._database, self._text, self._options, self._round_up = database, text, options, round_up
        self._names = [name for name, _ in database.describe(f"from {text.rows}").columns]
        declared = declared_types(options, self._names)
        self._declared = {name: declared[fold(name)] for name in self._names if fold(name) in declared}
        first = database.execute(f"from {text.rows} limit {_SAMPLE}")
        self._samples = self._sampled(first)
        # Cleaning a column takes longer than reading it, so at first only these are cleaned.
        self._untidy = {name for row in first for name, cell in zip(self._names, row, strict=True) if is_untidy(cell)}
        self._fitting = {name: self._candidates(name) for name in self._names if self._samples[name]}

    def write(self, target: Path) -> dict[str, str]:
        """Returns what is doubtful about the columns that stay text."""
        if self._options.dateformat or self._options.timestampformat:
            self._narrow(f"(from {self._text.rows} limit {_SAMPLE})")
        try:
            self._copy(self._chosen(), None, target)
        except (Ambiguous, duckdb.InvalidInputException) as error:
            if not isinstance(error, Ambiguous) and _MISFIT not in str(error):
                raise
            self._narrow(self._text.rows)
            forms = self._chosen()
            for name in self._declared:
                self._require_declared(name, forms.get(name))
            texts = [] if self._options.nullstr is not None else self._texts()
            self._copy(forms, words.null_words(self._database, self._text.rows, texts, forms), target)
        suspects = [name for name in self._texts() if words.look_spoilt(self._samples[name])]
        doubts = {fold(name): words.doubt_about(self._database, self._text.rows, name) for name in suspects}
        return {name: doubt for name, doubt in doubts.items() if doubt}

    def _sampled(self, first: list[tuple[str | None, ...]]) -> dict[str, list[str]]:
        """Some values of each column, if it has any."""
        texts = {name: [(row[place] or "").strip(" ") for row in first] for place, name in enumerate(self._names)}
        samples = {name: [text for text in own if text and text not in NULL_WORDS] for name, own in texts.items()}
        if len(first) == _SAMPLE and (empty := [name for name in self._names if not samples[name]]):
            found = self._database.execute(
                f"select {', '.join(f'min({cleaned(n)})' for n in empty)} from {self._text.rows}"
            )
            samples |= {name: [text] for name, text in zip(empty, found[0], strict=True) if text}
        return samples

    def _candidates(self, name: str) -> list[Form]:
        options, declared = self._options, self._declared.get(name)
        formats = {DATE: options.dateformat, TIMESTAMP: options.timestampformat}
        forms = [given_form(format, type) for type, format in formats.items() if format] + FORMS
        ruled_out = {{POINT: COMMA, COMMA: POINT}.get(options.decimal or ""), _other_order(options)} - {None}
        forms = [form for form in forms if form.custom not in ruled_out]
        if declared in TIME_TYPES or (not declared and name in self._text.never_numbers):
            forms = [form for form in forms if form.type in TIME_TYPES]
        elif declared:
            forms = [form for form in forms if is_number(form.type) and is_number(declared)]
        distinct = set(self._samples[name])
        return [form for form in forms if all(map(form.may_fit, distinct))]

    def _narrow(self, rows: str) -> None:
        """Keep the forms that fit all these rows."""
        tests = {
            (
                name,
                form,
            ): f"bool_and(case when {cleaned(name)} is not null then {form.checked(cleaned(name))} is not null end)"
            for name, forms in self._fitting.items()
            for form in forms
        }
        answers = self._database.execute(f"select {', '.join(tests.values())} from {rows}")[0] if tests else ()
        for (name, form), fits in zip(tests, answers, strict=True):
            if fits is False:
                self._fitting[name].remove(form)

    def _chosen(self) -> dict[str, Form]:
        examples = {name: max(sample, key=len, default="") for name, sample in self._samples.items()}
        return choose_forms(self._fitting, examples, self._text.point_is_usual)

    def _texts(self) -> list[str]:
        settled = {*self._declared, *self._text.never_numbers}
        return [name for name, forms in self._fitting.items() if not forms and name not in settled]

    def _copy(self, forms: dict[str, Form], nulls: dict[str, list[str]] | None, target: Path) -> None:
        """Without `nulls`, a word that may mean NULL is a misfit."""
        columns, misfit = dict.fromkeys(self._names, f"null::{UNTYPED}"), f"error({literal(_MISFIT)})"
        for name in self._names:
            own, form = quote(name), forms.get(name)
            if self._declared.get(name) == VARCHAR:
                columns[name] = own
            elif name in self._declared:
                otherwise = f"case when {cleaned(name)} is not null then {misfit} end"
                columns[name] = f"coalesce({self._as_declared(name, form)}, {otherwise})"
            elif form:
                text = own if nulls is None and name not in self._untidy else cleaned(name)
                otherwise = f"case when {text} is not null then {misfit} end"
                value = f"coalesce({form.if_usual(text)}, {form.checked(text)}, {otherwise})"
                columns[name] = self._rounded(value, name, form)
            elif nulls is None and self._options.nullstr is None and name in self._texts():
                columns[name] = f"case when {own} in ({WORDS}) then {misfit} else {own} end"
            elif nulls and nulls.get(name):
                columns[name] = f"case when {own} not in ({', '.join(map(literal, nulls[name]))}) then {own} end"
            elif name in self._fitting or name in self._text.never_numbers:
                columns[name] = own
        outputs = ", ".join(f"{value} as {quote(name)}" for name, value in columns.items())
        self._database.write_parquet(f"select {outputs} from {self._text.rows}", target)

    def _rounded(self, value: str, name: str, form: Form) -> str:
        if not self._round_up or form.type not in (TIMESTAMP, TIMESTAMPTZ):
            return value
        return rf"({value} + to_microseconds(regexp_matches({quote(name)}, ':\d\d\.\d{{6}}0*[1-9]')::int))"

    def _as_declared(self, name: str, form: Form | None) -> str:
        """NULL for a value that does not fit."""
        type, text = self._declared[name], cleaned(name)
        if form and type in TIME_TYPES:
            return f"try_cast({self._rounded(form.checked(text), name, form)} as {type})"
        if form:
            # As text to the last, so that a decimal keeps all its digits.
            digits = f"regexp_replace({text}, '[^0-9a-zA-Z+{form.custom or POINT}-]', '', 'g')"
            text = f"case when {form.checked(text)} is not null then replace({digits}, ',', '.') end"
        value = as_type(text, type, "try_cast")
        # DuckDB would round 1.6 to an integer.
        exact = f"try_cast({text} as double) = {value}" if "INT" in type and type != "INTERVAL" else "true"
        return f"case when {exact} then {value} end"

    def _require_declared(self, name: str, form: Form | None) -> None:
        misfits = f"{cleaned(name)} is not null and {self._as_declared(name, form)} is null"
        if bad := self._database.examples(f"select {quote(name)} from {self._text.rows} where {misfits}"):
            cause = f"`{name}` is declared {self._declared[name]}, but not all its values are"
            raise Error(f"{cause}. Correct them, or `types`.{bad}")


def _other_order(options: ReadOptions) -> str | None:
    """One format settles the order of day and month for the whole file."""
    first = re.match("%-?([dm])", options.dateformat or options.timestampformat or "")
    return {"d": MONTH_FIRST, "m": DAY_FIRST}[first[1]] if first else None


def as_type(text: str, type: str, cast: str = "cast") -> str:
    """SQL that casts text. DuckDB's own cast to a timestamp would drop an offset."""
    return f"{cast}({f'{cast}({text} as timestamptz)' if type in TIME_TYPES else text} as {type})"


def declared_types(options: ReadOptions, columns: Collection[str]) -> dict[str, str]:
    types, folded = {}, set(map(fold, columns))
    for name, written in options.types.items():
        if fold(name) not in folded:
            raise Error(f"`types` names `{name}`, and there is no such column. {did_you_mean(name, columns)}")
        types[fold(name)] = sql_type(written)
    return types


def sql_type(written: str) -> str:
    """In DuckDB's own spelling, which is safe to put into SQL."""
    try:
        return str(duckdb.sqltype(written))
    except duckdb.Error:
        raise Error(
            f"`{written}` is not a type. Give one such as varchar, bigint, double, date or timestamp."
        ) from None
