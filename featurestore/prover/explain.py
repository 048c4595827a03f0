"""Put a leak into plain words: what is not yet known, why, and the bound to add."""

from __future__ import annotations

from collections.abc import Mapping

from sqlglot import exp

from featurestore.definitions.catalog import AS_OF, DATE, MATURES_AT, SourceTable
from featurestore.definitions.headers import DatasetHeader, FeatureHeader, LabelHeader
from featurestore.definitions.scopes import not_understood
from featurestore.definitions.sql import as_written, from_items, offset_of, unwrap
from featurestore.diagnostics.findings import Flaw, Remedy
from featurestore.diagnostics.rules import Rule
from featurestore.prover.bags import Site
from featurestore.prover.blame import Leak
from featurestore.prover.proof import Culprit, Grant, Read

_FIT_ON_TRAIN = "A rank, a prior or an encoding over the population belongs in the model, fitted on the training split."
_ORDERINGS = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between, exp.EQ)


class Explainer:
    def __init__(
        self,
        header: FeatureHeader | LabelHeader | DatasetHeader,
        query: exp.Query,
        spine: Mapping[str, str],
        reads_in_conditions: list[Read],
    ) -> None:
        self._header, self._query, self._reads_in_conditions = header, query, reads_in_conditions
        self._is_label = isinstance(header, LabelHeader)
        self._published_at = header.known_at if isinstance(header, FeatureHeader) else None
        self._cutoff = MATURES_AT if self._is_label else AS_OF
        self._cutoff_is_date = spine[self._cutoff] == DATE

    def explain(self, leak: Leak) -> Flaw:
        culprit, site = leak.culprit, leak.site
        if culprit is None:
            return not_understood(self._output(leak.goal.column), f"How `{leak.goal.column or 'a row'}` comes about")
        if culprit.source is None:
            return self._other_spine_rows(culprit, site)
        if leak.enough is Grant.AT_THE_CUTOFF and not self._published_at:
            return self._at_the_cutoff(culprit, culprit.source)
        if site and site.kind in ("statistic", "period", "forward"):
            return self._over_later_rows(site, culprit.source)
        if culprit.kind == "outcome":
            return self._outcome(leak, culprit, culprit.source)
        return self._row(leak, culprit, culprit.source)

    def _other_spine_rows(self, culprit: Culprit, site: Site | None) -> Flaw:
        what = f"`{as_written(site.node)}`" if site and not isinstance(site.node, exp.Join) else "This"
        message = f"{what} depends on which other rows are asked for, and a row must get the same value on its own."
        help = f"Join, group and partition on every spine column, `as_of` and inputs included. {_FIT_ON_TRAIN}"
        return Flaw(Rule.OTHER_SPINE_ROWS, message, help, offset_of(site.node if site else culprit.node))

    def _at_the_cutoff(self, culprit: Culprit, source: SourceTable) -> Flaw:
        stamp, test = f"`{source.name}.{culprit.clock}`", self._comparison(culprit, culprit.clock)
        help = f"Write `{self._bound(culprit, source)}`."
        if culprit.kind == "outcome":
            help += f" For what is still open, `{self._still_open(culprit, source)}`."
        if source.schema.types[culprit.clock] == DATE and not self._cutoff_is_date:
            rule = Rule.DATE_WITHIN_DAY
            message = f"{stamp} is a DATE, known only from the next midnight, but it is read during its own day, since "
            message += f"`{self._cutoff}` has a time of day."
        else:
            rule = Rule.INCLUSIVE_CUTOFF
            message = (
                f"A stamp of {stamp} that equals `{self._cutoff}` is treated as known. Known means strictly before."
            )
            if source.schema.types[culprit.clock] != DATE:
                help += " If rows are known at their stamp, as a snapshot's are, give the source `inclusive=True`."
        remedy = Remedy("tighten", offset_of(test), self._bound(culprit, source)) if test else None
        return Flaw(rule, message, help, offset_of(test or culprit.node), remedy)

    def _over_later_rows(self, site: Site, source: SourceTable) -> Flaw:
        what, at = f"`{as_written(site.node)}`", offset_of(site.node)
        if isinstance(site.node, exp.Distinct | exp.Limit):
            what = "The row that DISTINCT ON or LIMIT keeps"
        if site.kind == "forward":
            message = f"{what} looks at later rows of `{source.name}`, which are not yet known when this row is."
            help = f"Order it by `{source.known_at}` ascending and end its frame at the current row, or join the spine "
            return Flaw(Rule.FORWARD_WINDOW, message, help + "first and partition by the spine's columns.", at)
        if site.kind == "period":
            message = f"{what} takes in rows of `{source.name}` that are not yet known: the period may not be over."
            help = f"Cut the periods on `{source.known_at}`, and use one only after its end: `period_end <= {self._cutoff}`."
            return Flaw(Rule.UNFINISHED_PERIOD, message, help, at)
        message = f"{what} is taken over all of `{source.name}`, including what is not yet known at `{self._cutoff}`."
        help = f"Join the spine first, with `{source.known_at} < {self._cutoff}`, and compute it for each spine row. "
        return Flaw(Rule.ALL_TIME_STATISTIC, message, help + _FIT_ON_TRAIN, at)

    def _outcome(self, leak: Leak, culprit: Culprit, source: SourceTable) -> Flaw:
        reads = [read for read in leak.goal.reads if read.culprit is culprit]
        reads = reads or [read for read in self._reads_in_conditions if read.culprit is culprit]
        read = min(
            reads, key=lambda read: read.column == culprit.clock, default=Read(culprit, culprit.node, culprit.clock)
        )
        at, clock = offset_of(read.node), culprit.clock
        known = "only once it has passed" if read.column == clock else f"only from `{clock}`"
        fact = f"`{source.name}.{read.column}` is known {known}"
        if self._published_at:
            help = f'Publish the row when that is known, with `known_at="{clock}"`, or leave the outcome out.'
            return Flaw(
                Rule.PUBLISHED_EARLY, f"{fact}, but the timeline uses it from `{self._published_at}`.", help, at
            )
        bound = self._bound(culprit, source)
        help = f"Add `{bound}` to the join or to a FILTER."
        if read.column == clock:
            help += f" For what is still open, write `{self._still_open(culprit, source)}`."
        if isinstance(self._header, DatasetHeader) and leak.goal.column is None:
            message = f"Which rows exist depends on what happens later: {fact}."
            return Flaw(
                Rule.SURVIVORSHIP, message, f"Remove the condition, or test only what had passed: `{bound}`.", at
            )
        rule = Rule.PAST_MATURITY if self._is_label else Rule.OUTCOME_READ_EARLY
        return Flaw(rule, f"{fact}, and here it is read when that may still lie after `{self._cutoff}`.", help, at)

    def _row(self, leak: Leak, culprit: Culprit, source: SourceTable) -> Flaw:
        at, known = offset_of(culprit.node), f"`{source.known_at}`"
        if self._published_at:
            message = (
                f"A row of `{source.name}` is known from {known}, but the timeline uses it from `{self._published_at}`."
            )
            return Flaw(Rule.PUBLISHED_EARLY, message, f"Give as `known_at` a time that is not before {known}.", at)
        bound, join = self._bound(culprit, source), culprit.node.parent
        if self._cutoff_beside(culprit.node):
            help = f"Add `{bound}` to the {'join' if isinstance(join, exp.Join) else 'WHERE clause'}."
        else:
            help = f"Carry {known} to where these rows meet `{self._cutoff}`, and add `{bound}` there."
        remedy = Remedy("add", at, bound) if self._cutoff_beside(culprit.node) else None
        if leak.enough is Grant.ON_THE_EVENT_CLOCK:
            message = f"The bound is on `{source.event_time}`, when things happened, but a row of `{source.name}` is "
            message += f"known only from {known}, which can be later."
            return Flaw(Rule.PAST_MATURITY if self._is_label else Rule.EVENT_CLOCK_ONLY, message, help, at, remedy)
        rule = Rule.PAST_MATURITY if self._is_label else Rule.MISSING_BOUND
        message = f"Rows of `{source.name}` whose {known} lies after `{self._cutoff}` can reach the result."
        if self._comparison(culprit, culprit.clock):
            message += " The conditions on it do not rule that out everywhere."
        return Flaw(rule, message, help, at, remedy)

    def _bound(self, culprit: Culprit, source: SourceTable) -> str:
        stamp, operator, cutoff = self._bound_parts(culprit, source)
        return f"{stamp} {operator} {cutoff}"

    def _still_open(self, culprit: Culprit, source: SourceTable) -> str:
        stamp, operator, cutoff = self._bound_parts(culprit, source)
        return f"({stamp} is null or {stamp} {'>=' if operator == '<' else '>'} {cutoff})"

    def _bound_parts(self, culprit: Culprit, source: SourceTable) -> tuple[str, str, str]:
        beside = self._cutoff_beside(culprit.node)
        stamp = as_written(exp.column(culprit.clock, culprit.node.alias if beside else None))
        cutoff, is_date = beside or self._cutoff, source.schema.types[culprit.clock] == DATE
        if is_date and not self._cutoff_is_date:
            return stamp, "<", f"{cutoff}::date" if " " not in cutoff else f"({cutoff})::date"
        if self._is_label:
            return f"{stamp}::date" if self._cutoff_is_date and not is_date else stamp, "<=", cutoff
        return stamp, "<=" if source.inclusive and not is_date else "<", cutoff

    def _cutoff_beside(self, table: exp.Expr) -> str | None:
        """How to write the cutoff in the query that has this table."""
        select = table.parent_select
        while select:
            for item in from_items(select):
                if item is not table and self._cutoff in self._columns_of(item):
                    return as_written(exp.column(self._cutoff, item.alias))
            if isinstance(self._header, DatasetHeader) and AS_OF in select.named_selects:
                return as_written(unwrap(select.expressions[select.named_selects.index(AS_OF)]), longest=200)
            select = None if isinstance(select.parent, exp.CTE) else select.parent_select
        return None

    def _columns_of(self, item: exp.Expr) -> list[str]:
        if isinstance(item, exp.Table) and item.db:
            return [self._cutoff] if item.name == "spine" else []
        body = next((cte.this for cte in self._query.find_all(exp.CTE) if cte.alias == item.name), item.this)
        return body.named_selects if isinstance(body, exp.Query) else []

    def _comparison(self, culprit: Culprit, column: str) -> exp.Expr | None:
        """The likeliest place where the column is compared with the cutoff."""
        tests = [
            (read.table != culprit.node.alias, not _names(test, self._cutoff), _is_lower_bound(test, read), test)
            for read in self._query.find_all(exp.Column, bfs=False)
            if read.name == column and (test := read.find_ancestor(*_ORDERINGS))
        ]
        return min(tests, key=lambda ranked: ranked[:3])[3] if tests else None

    def _output(self, name: str | None) -> exp.Expr:
        return next((output for output in self._query.selects if output.alias == name), self._query)


def _names(node: exp.Expr, column: str) -> bool:
    return any(read.name == column for read in node.find_all(exp.Column))


def _is_lower_bound(test: exp.Expr, read: exp.Expr) -> bool:
    on_left = any(part is read for part in test.this.walk())
    return isinstance(test, exp.GTE if on_left else exp.LTE)
