"""Columns that stay text: which of their words mean NULL, and which look like spoilt numbers or dates."""

import re
from collections.abc import Collection, Iterable

from featurestore.definitions.sql import literal, quote
from featurestore.errors import Error
from featurestore.inputs.forms import NULL_WORDS, SHORT_YEAR
from featurestore.storage.database import Database

_SIGNS = "$€£¥%()\u2212"
_NUMBER_LIKE = rf"[{_SIGNS}+ -]*(0|[1-9][\d.,' ]*|0?[.,]\d+)[{_SIGNS} {chr(0xA0)}-]*"
_NAMES_AN_ID = re.compile(r"((^|[_ ])(?i:id|key|code)|[a-z](Id|ID))$")
WORDS = ", ".join(map(literal, NULL_WORDS))


def cleaned(name: str) -> str:
    """SQL for a column's text, as a number or a time would be read from it."""
    return f"(case when trim({quote(name)}) not in ('', {WORDS}) then trim({quote(name)}) end)"


def is_untidy(text: str | None) -> bool:
    return text is not None and (text != text.strip(" ") or text in NULL_WORDS)


def look_spoilt(sample: Collection[str]) -> bool:
    pattern = re.compile(f"{_NUMBER_LIKE}|{SHORT_YEAR}")
    return 2 * sum(bool(pattern.fullmatch(text)) for text in sample) >= len(sample) > 0


def doubt_about(database: Database, rows: str, name: str) -> str | None:
    """Why the column should not be used as it stands, if it is mostly numbers."""

    def like(pattern: str) -> str:
        return f"regexp_full_match(text, {literal(pattern)})"

    ((short_year, mostly_numbers, has_fractions, stray, other),) = database.execute(f"""
        select if(bool_and({like(SHORT_YEAR)}), min(text), null),
            avg({like(_NUMBER_LIKE)}::int) > 0.5 and not bool_or({like("0[0-9]+")}),
            bool_or({like("-?[0-9]+[.,][0-9]+")}),
            min(text) filter ({like(f"[^0-9]+|.*[{_SIGNS}].*")}),
            min(text) filter (try_cast(text as double) is null)
        from (select {cleaned(name)} as text from {rows}) where text is not null
    """)
    as_text = f'If it is text, say so with `types={{"{name}": "varchar"}}`.'
    if short_year:
        cause = f"`{name}` has dates such as {short_year}, which tell neither their order nor their century"
        raise Error(f'{cause}. Give their format, as in `dateformat="%d/%m/%y"`. {as_text}')
    if mostly_numbers and not _NAMES_AN_ID.search(name) and (example := stray or (has_fractions and other)):
        cure = "If that means NULL, give it as `nullstr`. Otherwise correct it, or convert the column in the source."
        return f"`{name}` is mostly numbers, but it has `{example}` and so was read as text. {cure} {as_text}"
    return None


def null_words(database: Database, rows: str, texts: Iterable[str], typed: Iterable[str]) -> dict[str, list[str]]:
    """For each column of text, the words in it that mean NULL. NA is also Namibia, and North America."""

    def found(name: str) -> str:
        return f"coalesce(list(distinct {quote(name)}) filter ({quote(name)} in ({WORDS})), [])"

    texts, typed = list(texts), list(typed)
    if not texts:
        return {}
    lists = database.execute(f"select {', '.join(map(found, (*texts, *typed)))} from {rows}")[0]
    among_typed, nulls = {word for words in lists[len(texts) :] for word in words}, {}
    for name, words in ((name, words) for name, words in zip(texts, lists, strict=False) if words):
        is_code = f"regexp_full_match({quote(name)}, '[A-Z]{{2,5}}')"
        ((has_blanks, has_codes),) = database.execute(
            f"select count({quote(name)}) < count(*), bool_and({is_code}) filter ({quote(name)} not in ({WORDS})) "
            f"from {rows}"
        )
        may_be_code = has_codes and "NA" in words
        if may_be_code and "NA" in among_typed:
            cure = f'Say which, with `nullstr="NA"` or `types={{"{name}": "varchar"}}`.'
            raise Error(f"`{name}` has NA among codes, and elsewhere in the file NA means NULL. {cure}")
        # A column with blanks has its own way of saying that a value is missing.
        nulls[name] = [w for w in words if (w in among_typed or not has_blanks) and not (w == "NA" and may_be_code)]
    return nulls
