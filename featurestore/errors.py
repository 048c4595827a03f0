"""The failures that users can expect, and cure."""

import difflib
from collections.abc import Iterable


class Error(Exception):
    """The job could not run. The message names the cause and the cure."""

    exit_code = 2


class DataError(Error):
    """The data contradicts a definition."""

    exit_code = 1


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or lists them when none is near."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if nearest := difflib.get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean `{by_lower_case[nearest[0]]}`?"
    if not by_lower_case:
        return "There are none to choose from."
    return f"Choose from {listed(sorted(by_lower_case.values()))}."


def listed(names: Iterable[str], most: int = 12) -> str:
    quoted = [f"`{name}`" for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
