"""The law, stated for each kind of definition: the real world and the past give the spine row the same answer."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sqlglot import exp

from featurestore.definitions.catalog import AS_OF, DATE, MATURES_AT, TIME_TYPES, TIMESTAMP, Schema, SourceTable, Table
from featurestore.definitions.durations import DAY
from featurestore.definitions.headers import DatasetHeader, FeatureHeader, LabelHeader
from featurestore.definitions.scopes import not_understood
from featurestore.diagnostics.findings import Flaw
from featurestore.prover.arithmetic import as_time
from featurestore.prover.blame import Blame, Goal
from featurestore.prover.bounds import Bounds
from featurestore.prover.explain import Explainer
from featurestore.prover.proof import Obligation, Proof, Read
from featurestore.prover.queries import Interpreter
from featurestore.prover.relations import Field, Relation
from featurestore.prover.scans import Scans
from featurestore.prover.solver import TooHard
from featurestore.prover.terms import NULL, Nulls, all_of, at_most, equivalent, implies
from featurestore.prover.values import choice, same
from featurestore.prover.worlds import Both, each, opaque


@dataclass(frozen=True)
class Claim:
    """That a bound query obeys the law, given these tables and a spine with these types."""

    header: FeatureHeader | LabelHeader | DatasetHeader
    query: exp.Query
    outputs: Schema
    tables: Mapping[str, Table]
    spine: Mapping[str, str]
    unpublished: tuple[str, ...] = ()
    """Outputs of a timeline that reach no one."""
    time: str = AS_OF
    key: tuple[str, ...] | None = None
    """For SQL that was not written for the store: the spine columns that determine the others."""


def prove(claim: Claim) -> tuple[list[Flaw], list[Obligation]]:
    """What stands in the way of a proof, and what the data has to bear out."""
    proof = Proof()
    try:
        goals, reads = _interpret(claim, proof)
        published_at = claim.header.known_at if isinstance(claim.header, FeatureHeader) else None
        kind = claim.header.kind
        cutoff = MATURES_AT if kind == "label" else claim.time
        explainer = Explainer(Bounds(claim.query, cutoff, claim.spine[cutoff], kind), published_at, reads)
        blame = Blame(proof, goals, lambda grants: (granted := Proof(grants=grants), _interpret(claim, granted)[0]))
        proof.flaws += map(explainer.explain, blame.leaks())
    except Flaw as flaw:
        proof.flaws.append(flaw)
    except TooHard:
        help = "The proof ran past its limit of steps. Split the query into several features."
        proof.flaws.append(not_understood(claim.query, "A query as intricate as this", help))
    return proof.flaws, list(proof.obligations)


def _interpret(claim: Claim, proof: Proof) -> tuple[list[Goal], list[Read]]:
    scans = _scans(claim)
    proof.cutoff = scans.cutoff.time
    if scans.cutoff.through:
        proof.assume(at_most(scans.spine_row[AS_OF], proof.cutoff, DAY - 1 if proof.cutoff.type == DATE else 0))
    interpreter = Interpreter(proof, scans)
    return list(_goals(claim, interpreter.run(claim.query), scans)), interpreter.reads_in_conditions


def timeline_is_inclusive(tables: Mapping[str, Table]) -> bool:
    timed = [table for table in tables.values() if isinstance(table, SourceTable) and table.known_at]
    return bool(timed) and all(table.inclusive for table in timed)


def _scans(claim: Claim) -> Scans:
    header = claim.header
    if isinstance(header, LabelHeader):
        determined = header.horizon or MATURES_AT not in claim.outputs.types
        key = [name for name in claim.spine if name != MATURES_AT or not determined]
        return Scans(claim.tables, claim.spine, key, MATURES_AT, header.horizon)
    return Scans(
        claim.tables, claim.spine, claim.key or list(claim.spine), claim.time, anchors=header.kind == "dataset"
    )


def _goals(claim: Claim, rows: Relation, scans: Scans) -> Iterator[Goal]:
    header, fields = claim.header, dict(zip(claim.outputs.names, rows.fields.values(), strict=True))

    def output(name: str) -> Both:
        value, type = fields[name].value, claim.outputs.types[name]
        if type not in TIME_TYPES or value.type == type or value.real is NULL:
            return value
        # DuckDB has the last word on the type, and so on when a stamp counts as known.
        known_time = value.type in TIME_TYPES
        return as_time(
            value if known_time else opaque("as a time", value, nulls=Nulls.WITH_ARGUMENTS, type=TIMESTAMP), type
        )

    if isinstance(header, FeatureHeader) and header.known_at:
        inclusive = timeline_is_inclusive(claim.tables)
        known = each(lambda stamp: scans.cutoff.knows(stamp, inclusive), output(header.known_at))
        published = {name: field for name, field in fields.items() if name not in claim.unpublished}
        yield from _same_rows(each(all_of, rows.exists, known), published, header.known_at)
        return
    if claim.key is not None and rows.owners:
        # Such a query need not return the spine's columns, so a row is told by the spine row that it came from.
        yield from _same_rows(Both(all_of(rows.exists.real, rows.owners[0]), rows.exists.past), fields, None)
        return
    keys = [name for name in claim.key or scans.spine_row if name in fields]
    asked_for = [each(lambda value, name=name: same(value, scans.spine_row[name]), output(name)) for name in keys]
    member = each(all_of, rows.exists, *asked_for)
    if isinstance(header, DatasetHeader):
        for goal in _same_rows(member, fields, AS_OF):
            yield goal._replace(given=scans.anchored(output(AS_OF).real))
        return
    # A missing row counts as a row of NULLs, so each value is a goal of its own.
    key_reads = tuple(read for name in keys for read in fields[name].reads)
    for name, field in fields.items():
        if name not in keys:
            answer = each(lambda present, value: choice(present, value, NULL), member, field.value)
            shortcut = equivalent(*member) if field.value.agreed else None
            yield Goal(name, same(*answer), field.reads + key_reads, shortcut=shortcut)


def _same_rows(member: Both, fields: dict[str, Field], clock: str | None) -> Iterator[Goal]:
    yield Goal(None, equivalent(*member), fields[clock].reads if clock else ())
    for name, field in fields.items():
        yield Goal(name, implies(all_of(*member), same(*field.value)), field.reads)
