"""Definitions that have been bound and judged, ready to run."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from sqlglot import exp

from featurestore.definitions.catalog import AS_OF, MATURES_AT, FeatureTable, Schema, SourceTable
from featurestore.definitions.definition import Definition
from featurestore.definitions.headers import DatasetHeader, FeatureHeader, Header, LabelHeader, SourceHeader
from featurestore.definitions.sql import passed_through, quote, to_sql
from featurestore.definitions.timelines import Timeline
from featurestore.diagnostics.findings import Finding
from featurestore.inputs.reading import InputTable
from featurestore.prover.proof import Obligation
from featurestore.storage.digests import digest

ENDED_AT, ENDED_AS = "ended_at", "ended_as"


@dataclass(eq=False, kw_only=True)
class Compiled:
    definition: Definition
    query: exp.Query
    outputs: Schema
    refs: dict[str, CompiledSource | CompiledFeature] = field(default_factory=dict)
    obligations: list[Obligation] = field(default_factory=list)
    waivers: list[Finding] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def path(self) -> str:
        return self.definition.path

    @property
    def header(self) -> Header:
        assert self.definition.header
        return self.definition.header

    @cached_property
    def sql(self) -> str:
        return to_sql(self.query)

    @cached_property
    def definition_hash(self) -> str:
        """Of what the definition means. Comments, layout and its description are left out."""
        options = {
            name: raw.options.model_dump(exclude_defaults=True) for name, raw in self.definition.raw_inputs.items()
        }
        # Defaults are left out, so that a new argument does not make every stored model look out of date.
        fields = type(self.header).model_fields
        header = {name: value for name, value in self.header if name != "description" and value != fields[name].default}
        return digest(self.header.kind, header, self.sql, self.outputs.columns, options)

    @cached_property
    def fingerprint(self) -> str:
        """Of the definition and all that it reads, the data included."""
        return digest(self.definition_hash, self._read_digests())

    def _read_digests(self) -> dict[str, str]:
        return {name: ref.fingerprint for name, ref in self.refs.items()}

    def _needs(self) -> Iterator[Compiled]:
        yield from self.refs.values()

    def lineage(self) -> list[Compiled]:
        """The definition and all that it needs, each after what it needs itself."""
        found: dict[Compiled, None] = {}

        def visit(compiled: Compiled) -> None:
            if compiled not in found:
                for needed in compiled._needs():
                    visit(needed)
                found[compiled] = None

        visit(self)
        return list(found)

    @property
    def all_inputs(self) -> list[InputTable]:
        return [table for c in self.lineage() if isinstance(c, CompiledSource) for table in c.inputs.values()]

    @property
    def assumptions(self) -> list[str]:
        """What its author vouches for, and no tool can see."""
        return []

    @property
    def has_waived_errors(self) -> bool:
        return any(waiver.rule.severity == "error" for waiver in self.waivers)

    @cached_property
    def has_collation(self) -> bool:
        """In its own query, or in one that it reads."""
        return bool(self.query.find(exp.Collate)) or any(ref.has_collation for ref in self.refs.values())

    def require_unchanged_inputs(self) -> None:
        for table in self.all_inputs:
            table.require_unchanged()

    @property
    def features_read(self) -> list[CompiledFeature]:
        return [ref for ref in self.refs.values() if isinstance(ref, CompiledFeature)]

    @property
    def sources(self) -> list[CompiledSource]:
        """Those that it reads directly."""
        return [ref for ref in self.refs.values() if isinstance(ref, CompiledSource)]


@dataclass(eq=False, kw_only=True)
class CompiledSource(Compiled):
    table: SourceTable
    inputs: dict[str, InputTable]

    @property
    def header(self) -> SourceHeader:
        assert isinstance(self.definition.header, SourceHeader)
        return self.definition.header

    def _read_digests(self) -> dict[str, str]:
        return {name: table.digest for name, table in self.inputs.items()}

    def __getstate__(self) -> dict[str, object]:
        """Another process is given the rows, and does not open the inputs."""
        return {**vars(self), "inputs": {}}

    def stored_columns(self) -> tuple[InputTable, dict[str, str]] | None:
        """If the source has just the rows of Parquet files: those, and their name for each untouched column."""
        name, columns = passed_through(self.query) or ("", {})
        if name not in self.inputs or not self.inputs[name].parquet or self.table.revised:
            return None
        kept = (own for own in self.table.schema.names if own in columns and own not in self.table.outcomes)
        return self.inputs[name], {own: self.inputs[name].schema.spellings[columns[own]] for own in kept}

    @property
    def input_schemas(self) -> dict[str, Schema]:
        return {raw.location: self.inputs[name].schema for name, raw in self.definition.raw_inputs.items()}

    @property
    def assumptions(self) -> list[str]:
        if self.header.static:
            return [f"{self.name} is static: it never changes."]
        written = (
            "each version" if self.header.revised else "each fact and outcome" if self.header.outcomes else "each fact"
        )
        vouched = [f'{self.name} has facts="*": each column that is not an outcome is known with its row.']
        return [
            f"In {self.name}, {written} is written once and never overwritten.",
            *vouched * self.header.vouches_for_all,
        ]


@dataclass(eq=False, kw_only=True)
class CompiledFeature(Compiled):
    """A feature or a label, for a spine with these types."""

    spine: Schema
    values: Schema
    timeline: Timeline | None = None

    @property
    def header(self) -> FeatureHeader | LabelHeader:
        assert isinstance(self.definition.header, FeatureHeader | LabelHeader)
        return self.definition.header

    @property
    def table(self) -> FeatureTable:
        return FeatureTable(self.name, self.spine + self.values, tuple(self.spine.names))

    @property
    def query_to_run(self) -> exp.Query:
        return self.timeline.query if self.timeline else self.query

    @property
    def may_hide_maturities(self) -> bool:
        """Whether a label's rows could differ in `matures_at` alone, which its query does not return."""
        return len(self.returned_spine) < len(self.spine.names) and not getattr(self.header, "horizon", None)

    @property
    def cutoff(self) -> str:
        """The spine column that says how far it may look."""
        return MATURES_AT if isinstance(self.header, LabelHeader) else AS_OF

    @property
    def returned_spine(self) -> list[str]:
        """The spine columns by which the result is matched to the rows."""
        return [name for name in self.spine.names if self.timeline or name in self.outputs.types]

    @property
    def spine_key(self) -> list[str]:
        """The spine columns that determine the others."""
        has_horizon = getattr(self.header, "horizon", None)
        return [name for name in self.returned_spine if name != MATURES_AT or not has_horizon]

    @property
    def is_time_to_event(self) -> bool:
        return isinstance(self.header, LabelHeader) and self.header.event is not None

    @property
    def matures_at(self) -> str:
        """For a label, SQL on a dataset's columns."""
        header = self.header
        assert isinstance(header, LabelHeader)
        written = f"({AS_OF} + {header.horizon.sql})" if header.horizon else quote(header.matures_at or "")
        return f"{written}::{self.spine.types[MATURES_AT]}"

    @property
    def columns(self) -> list[str]:
        """The names that it adds to a training table."""
        if self.is_time_to_event:
            return [self.name + suffix for suffix in ("", "__status", "__days", "__event")]
        suffixes = ("", "__status") if isinstance(self.header, LabelHeader) else ("",)
        return [name + suffix for name, _ in self.values.columns for suffix in suffixes]


@dataclass(eq=False, kw_only=True)
class CompiledDataset(Compiled):
    features: list[CompiledFeature] = field(default_factory=list)
    labels: list[CompiledFeature] = field(default_factory=list)

    @property
    def header(self) -> DatasetHeader:
        assert isinstance(self.definition.header, DatasetHeader)
        return self.definition.header

    @property
    def label_sources(self) -> list[CompiledSource]:
        return list(dict.fromkeys(source for label in self.labels for source in label.sources))

    def _needs(self) -> Iterator[Compiled]:
        yield from (*self.refs.values(), *self.features, *self.labels)
