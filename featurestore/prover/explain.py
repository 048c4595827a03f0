"""Put a leak into plain words: what is not yet known, why, and the bound to add."""

from dataclasses import dataclass

from sqlglot import exp

from featurestore.definitions.calls import read_call, whole_call
from featurestore.definitions.catalog import DATE, SourceTable
from featurestore.definitions.functions import NULL_SKIPPING_AGGREGATES
from featurestore.definitions.scopes import not_understood
from featurestore.definitions.sql import as_written, group_aggregates, offset_of
from featurestore.diagnostics.findings import Flaw, Remedy
from featurestore.diagnostics.rules import Rule
from featurestore.prover.bags import Site
from featurestore.prover.blame import Leak
from featurestore.prover.bounds import ORDERINGS, Bound, Bounds, is_lower_bound
from featurestore.prover.proof import Culprit, Grant, Read

_FIT_ON_TRAIN = "A rank, a prior or an encoding over the population belongs in the model, fitted on the training split."
_FROM_ANOTHER_ROW = "but it can reach a row of the timeline that is published sooner."


@dataclass(frozen=True)
class Explainer:
    bounds: Bounds
    published_at: str | None
    """A timeline's `known_at`."""
    reads_in_conditions: list[Read]

    def explain(self, leak: Leak) -> Flaw:
        culprit, site = leak.culprit, leak.site
        if culprit is None:
            outputs = (output for output in self.bounds.query.selects if output.alias == leak.goal.column)
            return not_understood(next(outputs, self.bounds.query), f"How `{leak.goal.column or 'a row'}` comes about")
        if culprit.source is None:
            return self._other_spine_rows(culprit, site)
        if leak.enough is Grant.AT_THE_CUTOFF and not self.published_at:
            return self._at_the_cutoff(culprit, culprit.source)
        if site and site.kind in ("statistic", "period", "forward"):
            return self._over_later_rows(site, culprit, culprit.source)
        if culprit.kind == "outcome":
            return self._outcome(leak, culprit, culprit.source)
        return self._row(leak, culprit, culprit.source)

    def _other_spine_rows(self, culprit: Culprit, site: Site | None) -> Flaw:
        node = site.node if site else culprit.node
        what = f"`{as_written(node)}`" if site and not isinstance(node, exp.Join | exp.Distinct | exp.Limit) else ""
        message = f"{what or 'What is read from this table'} depends on which other rows are asked for, and a row must "
        help = f"Join, group and partition on every spine column, `{self.bounds.cutoff}` and inputs included. "
        return Flaw(
            Rule.OTHER_SPINE_ROWS, message + "get the same value on its own.", help + _FIT_ON_TRAIN, offset_of(node)
        )

    def _at_the_cutoff(self, culprit: Culprit, source: SourceTable) -> Flaw:
        stamp, cutoff = f"`{source.name}.{culprit.clock}`", f"`{self.bounds.cutoff}`"
        bound, is_date = self.bounds.of(source, culprit.clock, culprit.node), source.schema.types[culprit.clock] == DATE
        tests = self.bounds.comparisons(culprit.node, culprit.clock)
        help = f"Write `{bound}`." + f" For what is still open, `{bound.still_open}`." * (culprit.kind == "outcome")
        if is_date and self.bounds.cutoff_type != DATE:
            rule = Rule.DATE_WITHIN_DAY
            message = f"{stamp} is a DATE, known only from the next midnight, but it is read during its own day, since "
            message += f"{cutoff} has a time of day."
        else:
            rule = Rule.INCLUSIVE_CUTOFF
            message = f"A stamp of {stamp} that equals {cutoff} is treated as known. Known means strictly before."
            help += "" if is_date else " If rows are known at their stamp, give the source `inclusive=True`."
        at = offset_of(tests[0][0] if tests else culprit.node)
        return Flaw(
            rule, message, help, at, [*filter(None, (self._tightened(culprit, source, *test) for test in tests))]
        )

    def _tightened(self, culprit: Culprit, source: SourceTable, test: exp.Expr, read: exp.Column) -> Remedy | None:
        """For a plain comparison of the clock with the cutoff."""
        other = test.this if test.expression is read else test.expression
        plain = isinstance(other, exp.Column) and other.name == self.bounds.cutoff and read.parent is test
        places = [part.meta.get("end") for side in (read, other) if side for part in side.find_all(exp.Identifier)]
        if not plain or isinstance(test, exp.EQ) or read.table != culprit.node.alias or not any(places):
            return None
        bound = self.bounds.of(source, culprit.clock, culprit.node, against=as_written(other))
        if is_lower_bound(test, read) and culprit.kind == "row":
            return None
        text = bound.opposite if is_lower_bound(test, read) else str(bound)
        return Remedy(text, offset_of(test) or 0, max(filter(None, places)) + 1)

    def _over_later_rows(self, site: Site, culprit: Culprit, source: SourceTable) -> Flaw:
        what, at, clock = f"`{as_written(site.node)}`", offset_of(site.node), culprit.clock
        if isinstance(site.node, exp.Distinct | exp.Limit | exp.Join):
            what = "The choice of which row to keep"
        later = f"rows of `{source.name}`" if culprit.kind == "row" else f"values of `{source.name}.{clock}`"
        cutoff = self.published_at or self.bounds.cutoff
        if site.kind == "forward":
            message = f"{what} looks at later {later}, which are not yet known when this row is."
            help = f"Order it by `{clock}` ascending and end its frame at the current row, or join the spine first and "
            return Flaw(Rule.FORWARD_WINDOW, message, help + "partition by the spine's columns.", at)
        if site.kind == "period":
            message = f"{what} can take in {later} that are not yet known at `{cutoff}`: its period may not be over."
            help = (
                f"Cut the periods on `{clock}`, and use each only once the whole of it has passed: its start plus its "
            )
            return Flaw(Rule.UNFINISHED_PERIOD, message, help + f"length must not be after `{cutoff}`.", at)
        message = f"{what} is taken over all {later}, including those not yet known at `{cutoff}`."
        bound = self.bounds.of(source, clock, culprit.node)
        help = (
            f"Add `{bound}` to it. "
            if bound.at_hand
            else f"Join the spine first, with `{bound}`, and compute it for each spine row. "
        )
        return Flaw(Rule.ALL_TIME_STATISTIC, message, help + _FIT_ON_TRAIN, at)

    def _outcome(self, leak: Leak, culprit: Culprit, source: SourceTable) -> Flaw:
        reads = [read for read in leak.goal.reads if read.culprit == culprit]
        reads = reads or [read for read in self.reads_in_conditions if read.culprit == culprit]
        clock, cutoff = culprit.clock, self.bounds.cutoff
        read = min(reads, key=lambda read: read.column == clock, default=Read(culprit, culprit.node, clock))
        at, bound = offset_of(read.node), self.bounds.of(source, clock, culprit.node)
        fact = (
            f"`{source.name}.{read.column}` is known only "
            f"{'once it has passed' if read.column == clock else f'from `{clock}`'}"
        )
        if self.published_at == clock:
            return Flaw(Rule.PUBLISHED_EARLY, f"{fact}, {_FROM_ANOTHER_ROW}", _own_clock(clock), at)
        if self.published_at:
            help = f'Publish the row when that is known, with `known_at="{clock}"`, or leave the outcome out.'
            return Flaw(Rule.PUBLISHED_EARLY, f"{fact}, but the timeline uses it from `{self.published_at}`.", help, at)
        if self.bounds.is_dataset and leak.goal.column is None:
            help = f"Remove the condition. For rows that were still open, write `{bound.still_open}`, and for those "
            message = f"Which rows exist depends on what happens later: {fact}."
            return Flaw(Rule.SURVIVORSHIP, message, help + f"already closed, `{bound}`.", at)
        help = _where_to_add(bound, clock, cutoff, "to the join, a FILTER or a CASE")
        if read.column == clock or read in self.reads_in_conditions:
            help += f" For what is still open, write `{bound.still_open}`."
            if read.column == clock and read.node.find_ancestor(*ORDERINGS):
                help += f" As a value, `{bound}` tells later from never: write `coalesce({bound}, false)`."
        message = f"{fact}, and here it is read when that may still lie after `{cutoff}`."
        rule = Rule.PAST_MATURITY if self.bounds.through else Rule.OUTCOME_READ_EARLY
        only_way = bound.at_hand and _only_feeds_this_outcome(culprit, source)
        return Flaw(rule, message, help, at, [Remedy(str(bound), offset_of(culprit.node) or 0)] * only_way)

    def _row(self, leak: Leak, culprit: Culprit, source: SourceTable) -> Flaw:
        at, known, join = offset_of(culprit.node), f"`{culprit.clock}`", culprit.node.parent
        if self.published_at == culprit.clock:
            message = f"A row of `{source.name}` is known from {known}, {_FROM_ANOTHER_ROW}"
            return Flaw(Rule.PUBLISHED_EARLY, message, _own_clock(culprit.clock), at)
        if self.published_at:
            message = (
                f"A row of `{source.name}` is known from {known}, but the timeline uses it from `{self.published_at}`."
            )
            return Flaw(Rule.PUBLISHED_EARLY, message, f"Give as `known_at` a time that is not before {known}.", at)
        bound, cutoff = self.bounds.of(source, culprit.clock, culprit.node), self.bounds.cutoff
        on = join.args.get("on") if isinstance(join, exp.Join) else None
        help = _where_to_add(bound, culprit.clock, cutoff, "to the join" if on else "to the WHERE clause")
        is_as_of_join = isinstance(join, exp.Join) and join.method == "ASOF"
        if is_as_of_join:
            help = f"Make `{bound}` the inequality of the ASOF join, or use a plain join with it and keep one row."
        # Beside a bound that falls short, adding another is only one of the ways to fix it.
        tests = self.bounds.comparisons(culprit.node, culprit.clock)
        attempts = [test for test, read in tests if not is_lower_bound(test, read)]
        remedies = [Remedy(str(bound), at or 0)] * (bound.at_hand and not attempts and not is_as_of_join)
        rule = Rule.MISSING_BOUND
        message = f"Rows of `{source.name}` whose {known} lies after `{cutoff}` can reach the result."
        if leak.enough is Grant.ON_THE_EVENT_CLOCK:
            rule = Rule.EVENT_CLOCK_ONLY
            message = f"The bound is on `{source.event_time}`, when things happened, but a row of `{source.name}` is "
            message += f"known only from {known}, which can be later."
        elif attempts:
            message += f" `{as_written(attempts[0])}` does not keep them all out."
        return Flaw(Rule.PAST_MATURITY if self.bounds.through else rule, message, help, at, remedies)


def _own_clock(clock: str) -> str:
    return f"Order each window by `{clock}` first, bound each join on it, and publish it unchanged."


def _where_to_add(bound: Bound, clock: str, cutoff: str, place: str) -> str:
    if bound.at_hand:
        return f"Add `{bound}` {place}."
    return f"Carry `{clock}` to where these rows meet `{cutoff}`, and add `{bound}` there."


def _only_feeds_this_outcome(culprit: Culprit, source: SourceTable) -> bool:
    """Whether a bound in the join and one in each FILTER would come to the same, since NULL outcomes are skipped."""
    select, join = culprit.node.parent_select, culprit.node.parent
    calls = [read_call(whole_call(function)) for function in group_aggregates(select)] if select else []

    def skips_pending(call_name: str, argument: exp.Expr) -> bool:
        values = {read.name for read in argument.find_all(exp.Column) if read.table == culprit.node.alias}
        passes_null_on = not argument.find(exp.Case, exp.If, exp.Is, exp.Anonymous, exp.Or, exp.And)
        skips = call_name in (*NULL_SKIPPING_AGGREGATES, "count") and passes_null_on
        return skips and bool(values & set(source.outcomes[culprit.clock]))

    keeps_unmatched = isinstance(join, exp.Join) and join.side == "LEFT"
    return (
        keeps_unmatched
        and bool(calls)
        and all(call.arguments and skips_pending(call.name, call.arguments[0]) for call in calls)
    )
