"""Compile definitions on demand, each once for each spine that it is given."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from featurestore.compiler import shapes
from featurestore.compiler.keys import mismatch
from featurestore.compiler.references import check_references, default_spine
from featurestore.compiler.typed_queries import TypedQuery, Typer
from featurestore.definitions.catalog import AS_OF, Schema
from featurestore.definitions.definition import RAW, REFS, SPINE, STORE, Definition
from featurestore.definitions.headers import DatasetHeader, FeatureHeader, LabelHeader, SourceHeader
from featurestore.definitions.loading import Definitions
from featurestore.definitions.parsing import deep_stack
from featurestore.definitions.timelines import SUPERSEDED
from featurestore.diagnostics.findings import Finding, Flaw, Rejected
from featurestore.diagnostics.rules import Rule
from featurestore.diagnostics.waivers import apply_waivers
from featurestore.engine.compiled import Compiled, CompiledDataset, CompiledFeature, CompiledSource
from featurestore.errors import Error, did_you_mean
from featurestore.inputs.reading import Inputs, InputTable
from featurestore.prover.law import Claim, prove
from featurestore.prover.sources import check_source
from featurestore.prover.warnings import warnings
from featurestore.storage.database import Database


@dataclass(eq=False)
class Outcome:
    """What came of compiling a definition. It may be both runnable and rejected."""

    definition: Definition
    compiled: Compiled | None = None
    unwaived: list[Finding] = field(default_factory=list)
    needs: list[Outcome] = field(default_factory=list)

    def add(self, flaws: Iterable[Flaw]) -> None:
        self.unwaived += map(self.definition.finding, flaws)

    def reached(self) -> list[Outcome]:
        """This and all that it needs, the nearest first."""
        found = {self: None}
        for outcome in (pending := [self]):
            pending += [needed for needed in dict.fromkeys(outcome.needs) if needed not in found]
            found |= dict.fromkeys(outcome.needs)
        return pending

    @property
    def findings(self) -> list[Finding]:
        return with_waivers(self.definition, [self])

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]


def with_waivers(definition: Definition, outcomes: list[Outcome]) -> list[Finding]:
    """The findings of all the outcomes of one definition, once for each rule and place."""
    distinct: dict[tuple[int, int, str], Finding] = {}
    for finding in (finding for outcome in outcomes for finding in outcome.unwaived):
        distinct.setdefault((finding.line, finding.column, finding.rule), finding)
    complete = all(outcome.compiled for outcome in outcomes)
    findings, flaws = apply_waivers(list(distinct.values()), definition.template, complete)
    return sorted([*findings, *map(definition.finding, flaws)], key=lambda finding: (finding.line, finding.column))


class Compiler:
    def __init__(self, definitions: Definitions, inputs: Inputs, database: Database) -> None:
        self.definitions = definitions
        self.outcomes: dict[str, dict[Schema | None, Outcome]] = {}
        self._inputs, self._typer = inputs, Typer(database)

    def named(self, name: str, *kinds: str) -> Definition:
        """The definition that a user asks for."""
        if name not in self.definitions:
            choices = [other for other in self.definitions if not kinds or self.definitions[other].kind in kinds]
            raise Error(f"There is no {' or '.join(kinds) or 'definition'} `{name}`. {did_you_mean(name, choices)}")
        definition = self.definitions[name]
        if definition.flaw:
            raise Rejected([definition.finding(definition.flaw)])
        if kinds and definition.kind not in kinds:
            raise Error(f"`{name}` is a {definition.kind}, and this needs a {' or a '.join(kinds)}.")
        return definition

    def datasets(self) -> list[str]:
        """Those to build when none is named. A file that has no header to go by might be one."""
        broken = [file.finding(file.flaw) for file in self.definitions.values() if file.flaw and not file.header]
        if broken:
            raise Rejected(broken)
        if not (datasets := self.definitions.of_kind("dataset")):
            raise Error("The project has no dataset. Add a file under sql/ that starts with `{{ dataset(...) }}`.")
        return datasets

    def accepted[Kind: Compiled](self, outcome: Outcome, kind: type[Kind]) -> Kind:
        """The compiled definition, unless it or anything that it needs is rejected."""
        errors = list(dict.fromkeys(error for reached in reversed(outcome.reached()) for error in reached.errors))
        if errors or not isinstance(outcome.compiled, kind):
            causes = [error for error in errors if error.rule is not Rule.REJECTED_DEPENDENCY]
            raise Rejected(causes + [stray.finding(stray.flaw) for stray in self.definitions.strays if stray.flaw])
        return outcome.compiled

    def compile(self, name: str, columns: Schema | None = None) -> Outcome:
        """A feature or a label is compiled for rows with these columns or, without them, for likely ones."""
        definition = self.definitions[name]
        header, spine = definition.header, None
        if isinstance(header, FeatureHeader | LabelHeader) and not definition.flaw:
            spine = shapes.spine_of(
                header, columns or default_spine(definition, self.definitions, self.compiled_source)
            )
        if spine not in self.outcomes.setdefault(name, {}):
            outcome = Outcome(definition)
            try:
                with deep_stack():
                    self._compile(outcome, spine)
            except Flaw as flaw:
                outcome.add([flaw])
            if outcome.compiled:
                outcome.compiled.waivers = [finding for finding in outcome.findings if finding.waived_because]
            self.outcomes[name][spine] = outcome
        return self.outcomes[name][spine]

    def compiled_source(self, name: str) -> CompiledSource | None:
        compiled = self.compile(name).compiled
        return compiled if isinstance(compiled, CompiledSource) else None

    def _compile(self, outcome: Outcome, spine: Schema | None) -> None:
        definition, header = outcome.definition, outcome.definition.header
        if definition.flaw:
            raise definition.flaw
        check_references(definition, self.definitions)
        if isinstance(header, SourceHeader):
            self._source(outcome, header)
        elif isinstance(header, DatasetHeader):
            self._dataset(outcome, header)
        elif header and spine:
            self._feature(outcome, header, spine)

    def _source(self, outcome: Outcome, header: SourceHeader) -> None:
        definition = outcome.definition
        inputs = {name: self._open(definition, name, header.inclusive) for name in definition.raw_inputs}
        sql = shapes.declared_columns(definition, header) if header.columns else definition.sql
        typed = self._typer.type(sql, {f"{RAW}.{name}": table.schema for name, table in inputs.items()}, [])
        table = shapes.source_table(definition, header, typed.outputs)
        shapes.require_no_doubts(definition, typed.query, table, inputs.values())
        if typed.not_bound:
            outcome.add([typed.not_bound])
        else:
            flaws, offsets = check_source(table, typed.query, {name: raw.schema.names for name, raw in inputs.items()})
            table = replace(table, offsets=offsets)
            outcome.add(flaws)
        outcome.compiled = CompiledSource(
            definition=definition, query=typed.query, outputs=typed.outputs, table=table, inputs=inputs
        )

    def _open(self, definition: Definition, name: str, inclusive: bool) -> InputTable:
        raw = definition.raw_inputs[name]
        try:
            return self._inputs.open(definition.name, raw, inclusive)
        except Error as error:
            raise shapes.invalid(definition, raw.location, *shapes.split_message(error)) from None

    def _feature(self, outcome: Outcome, header: FeatureHeader | LabelHeader, spine: Schema) -> None:
        definition = outcome.definition
        refs = self.references(outcome, spine)
        tables, typed = {name: ref.table for name, ref in refs.items()}, self.typed(definition, refs, spine)
        timeline = None
        if isinstance(header, FeatureHeader) and header.is_timeline:
            timeline, values = shapes.timeline_of(definition, header, typed, tables)
            for name in header.entity:
                outcome.add(mismatch({f"spine.{name}": spine.types[name], name: typed.outputs.types[name]}))
        else:
            values = shapes.feature_values(definition, typed, spine)
        outcome.compiled = CompiledFeature(
            definition=definition,
            query=typed.query,
            outputs=typed.outputs,
            refs=refs,
            spine=spine,
            values=values,
            timeline=timeline,
        )
        claim = Claim(header, typed.query, typed.outputs, tables, spine.types)
        if timeline:
            # What is proved is what runs, with the column that the store adds for superseded versions.
            added = Schema(((SUPERSEDED, timeline.superseded_type),) if timeline.superseded_type else ())
            outputs = typed.outputs + added
            hidden = outputs.without((*values.names, *timeline.ranking, *timeline.entity)).names
            claim = replace(claim, query=timeline.query, outputs=outputs, unpublished=tuple(hidden))
        self.prove(outcome, typed, claim)

    def _dataset(self, outcome: Outcome, header: DatasetHeader) -> None:
        definition = outcome.definition
        refs = self.references(outcome, None)
        tables, typed = {name: ref.table for name, ref in refs.items()}, self.typed(definition, refs, None)
        shapes.check_dataset(definition, header, typed.outputs)
        dataset = CompiledDataset(definition=definition, query=typed.query, outputs=typed.outputs, refs=refs)
        outcome.compiled = dataset
        self.prove(outcome, typed, Claim(header, typed.query, typed.outputs, tables, typed.outputs.only([AS_OF]).types))
        for name in (*header.features, *header.labels):
            listed = self.definitions[name].header
            if isinstance(listed, FeatureHeader | LabelHeader):
                shapes.check_needs(definition, typed.outputs, name, listed)
            outcome.needs.append(needed := self.compile(name, typed.outputs))
            if isinstance(needed.compiled, CompiledFeature):
                (dataset.features if name in header.features else dataset.labels).append(needed.compiled)
        if shapes.SPLIT in typed.outputs.types:
            raise shapes.invalid(
                definition, "dataset", "The store adds the column `split`.", "Rename the dataset's own."
            )
        own = (*typed.outputs.names, shapes.SPLIT)
        if clash := shapes.name_clash(own, "the dataset", (*dataset.features, *dataset.labels)):
            raise shapes.invalid(definition, *clash, "Rename one of the two.")

    def references(self, outcome: Outcome, spine: Schema | None) -> dict[str, CompiledSource | CompiledFeature]:
        definition, refs = outcome.definition, {}
        for name in definition.refs:
            outcome.needs.append(needed := self.compile(name, spine))
            if needed.errors:
                message, help = (
                    f"`{name}` is rejected, so what reads it cannot be proved.",
                    f"Fix {needed.definition.path} first.",
                )
                rejected = Flaw(Rule.REJECTED_DEPENDENCY, message, help, definition.position_of(name))
                if not needed.compiled:
                    raise rejected
                outcome.add([rejected])
            assert isinstance(needed.compiled, CompiledSource | CompiledFeature)
            refs[name] = needed.compiled
        return refs

    def typed(
        self, definition: Definition, refs: Mapping[str, CompiledSource | CompiledFeature], spine: Schema | None
    ) -> TypedQuery:
        schemas = {f"{REFS}.{name}": ref.table.schema for name, ref in refs.items()}
        schemas |= {f"{STORE}.{SPINE}": spine} if spine and definition.uses_spine else {}
        sources = [ref.table for ref in refs.values() if isinstance(ref, CompiledSource)]
        return self._typer.type(definition.sql, schemas, sources)

    def prove(self, outcome: Outcome, typed: TypedQuery, claim: Claim) -> None:
        assert outcome.compiled
        if typed.not_bound:
            outcome.add([typed.not_bound])
            return
        flaws, outcome.compiled.obligations = prove(claim)
        outcome.add([*flaws, *warnings(claim.header, claim.query, claim.tables)])
