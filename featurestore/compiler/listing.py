"""Definitions as `ls` and `compile` show them."""

from dataclasses import dataclass

from featurestore.definitions.catalog import AS_OF, MATURES_AT, SUPERSEDED_AT
from featurestore.definitions.definition import Definition
from featurestore.definitions.headers import FeatureHeader, LabelHeader, SourceHeader
from featurestore.definitions.sql import to_sql
from featurestore.engine.compiled import Compiled, CompiledFeature, CompiledSource
lazy from featurestore.engine.plain import feature_sql
lazy from featurestore.engine.sources import source_sql


@dataclass(frozen=True)
class Listing:
    """A definition and its two clocks: when a row happens, and when it is known."""

    name: str
    kind: str | None
    path: str
    description: str
    key: tuple[str, ...] = ()
    event_time: str | None = None
    known_at: str | None = None
    outcomes: tuple[str, ...] = ()


def listing(definition: Definition) -> Listing:
    header, common = definition.header, (definition.name, definition.kind, definition.path, definition.description)
    if isinstance(header, SourceHeader):
        outcomes = (*header.outcomes, *[SUPERSEDED_AT] * header.revised)
        return Listing(*common, header.key, header.event_time, header.known_clock, outcomes)
    if isinstance(header, FeatureHeader):
        return Listing(*common, header.entity, header.event_time or AS_OF, header.known_at or AS_OF)
    if isinstance(header, LabelHeader):
        maturity = f"{AS_OF} + {header.horizon}" if header.horizon else header.matures_at or MATURES_AT
        return Listing(*common, header.entity, AS_OF, maturity)
    return Listing(*common, header.key, AS_OF, AS_OF) if header else Listing(*common)


def runnable_sql(compiled: Compiled) -> str:
    if isinstance(compiled, CompiledSource):
        return source_sql(compiled, {}, pretty=True)
    if isinstance(compiled, CompiledFeature):
        return feature_sql(compiled, {}, pretty=True)
    return to_sql(compiled.query, pretty=True)
