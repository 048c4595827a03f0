"""The rules. Each has one text, in the Markdown file of its name, which serves the terminal, the docs and SARIF."""

from enum import StrEnum
from pathlib import Path

from featurestore.errors import Error, did_you_mean


class Rule(StrEnum):
    MISSING_BOUND = "missing-bound"
    EVENT_CLOCK_ONLY = "event-clock-only"
    OUTCOME_READ_EARLY = "outcome-read-early"
    INCLUSIVE_CUTOFF = "inclusive-cutoff"
    DATE_WITHIN_DAY = "date-within-day"
    ALL_TIME_STATISTIC = "all-time-statistic"
    UNFINISHED_PERIOD = "unfinished-period"
    OTHER_SPINE_ROWS = "other-spine-rows"
    FORWARD_WINDOW = "forward-window"
    WALL_CLOCK = "wall-clock"
    SURVIVORSHIP = "survivorship"
    PAST_MATURITY = "past-maturity"
    PUBLISHED_EARLY = "published-early"
    NOT_UNDERSTOOD = "not-understood"

    SOURCE_NOT_ROW_WISE = "source-not-row-wise"
    SOURCE_FILTER = "source-filter"
    SOURCE_MIXES_CLOCKS = "source-mixes-clocks"
    SOURCE_JOIN = "source-join"

    INVALID_DEFINITION = "invalid-definition"
    UNDECLARED_COLUMN = "undeclared-column"
    FORBIDDEN_ACCESS = "forbidden-access"
    REJECTED_DEPENDENCY = "rejected-dependency"
    INVALID_WAIVER = "invalid-waiver"

    COUNT_STAR_AFTER_LEFT_JOIN = "count-star-after-left-join"
    ROW_ORDER = "row-order"
    NO_LOWER_BOUND = "no-lower-bound"
    UNUSED_WAIVER = "unused-waiver"

    @property
    def severity(self) -> str:
        return "warning" if self in _WARNINGS else "error"

    @property
    def waivable(self) -> bool:
        return self not in _NEVER_WAIVED

    @property
    def text(self) -> str:
        return Path(__file__).with_name(f"{self}.md").read_text(encoding="utf-8")

    @property
    def summary(self) -> str:
        return self.text.partition("\n")[0]


_WARNINGS = {Rule.COUNT_STAR_AFTER_LEFT_JOIN, Rule.ROW_ORDER, Rule.NO_LOWER_BOUND, Rule.UNUSED_WAIVER}
_NEVER_WAIVED = {
    Rule.INVALID_DEFINITION,
    Rule.UNDECLARED_COLUMN,
    Rule.FORBIDDEN_ACCESS,
    Rule.REJECTED_DEPENDENCY,
    Rule.INVALID_WAIVER,
    Rule.UNUSED_WAIVER,
}


def rule_named(name: str) -> Rule:
    try:
        return Rule(name)
    except ValueError:
        raise Error(f"There is no rule `{name}`. {did_you_mean(name, Rule)}") from None
