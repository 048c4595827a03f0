"""What an expression can see: the row at hand, the rows around it, and the outer queries."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from sqlglot import exp

from featurestore.prover.bags import Bag, Site
from featurestore.prover.proof import Proof
from featurestore.prover.relations import Field, Relation, decided_by
from featurestore.prover.terms import TRUE, Renaming, Term, all_of, watermark
from featurestore.prover.values import same
from featurestore.prover.worlds import Both, agree, each


@dataclass(frozen=True)
class Frame:
    proof: Proof
    beyond_the_row: Callable[[exp.Expr, Frame], Both]
    """Evaluates an aggregate, a window, a subquery or an unnest."""
    fields: Mapping[tuple[str, str], Field] = field(default_factory=dict)
    given: Term = TRUE
    """What holds wherever the past's value of an expression is used."""
    tied: bool = False
    rows: Relation | None = None
    groups: Peers | None = None
    computed: dict[exp.Expr, Both] = field(default_factory=dict)
    """A call that is written twice must give one term, for a test of it to guard a use of it."""

    def over(self, rows: Relation) -> Frame:
        """The frame for expressions on these rows, inside this one."""
        fields, given = {**self.fields, **rows.fields}, all_of(self.given, rows.exists.past)
        return replace(
            self, fields=fields, given=given, tied=self.tied or rows.tied, rows=rows, groups=None, computed={}
        )

    def shows(self, claim: Term) -> bool:
        return self.proof.shows(self.given, claim, may_oblige=self.tied)


class Peers:
    """For the row of a frame, the rows that share its keys: its group, or its window's partition."""

    def __init__(self, frame: Frame, rows: Relation, keys: Sequence[Both]) -> None:
        self.frame, self.rows, self.keys = frame, rows, keys
        self.consequence = TRUE

    @cached_property
    def alike_in_both(self) -> bool:
        return decided_by(self.rows, self.keys) and self.frame.shows(agree(self.keys))

    def bag(self, site: Site, *values: Both) -> tuple[Bag, list[Both]]:
        """The peers, and the values as a peer has them."""
        terms = [term for value in (self.rows.exists, *self.keys, *values) for term in value]
        first = watermark()
        rename = Renaming.fresh(self.rows.own(terms))
        alike = [each(same, key, each(rename, key)) for key in self.keys]
        member = each(all_of, each(rename, self.rows.exists), *alike)
        return Bag(member, first, site, self.consequence), [each(rename, value) for value in values]
