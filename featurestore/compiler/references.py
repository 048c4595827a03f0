"""What each kind of definition may refer to."""

from collections.abc import Callable, Mapping

from featurestore.compiler.shapes import invalid, needed_columns, stand_in_type
from featurestore.definitions.catalog import AS_OF, DATE, TIME_TYPES, TIMESTAMP, Schema
from featurestore.definitions.definition import Definition
from featurestore.definitions.headers import DatasetHeader, FeatureHeader, LabelHeader, SourceHeader
from featurestore.diagnostics.findings import Flaw
from featurestore.diagnostics.rules import Rule
from featurestore.engine.compiled import CompiledSource
from featurestore.errors import did_you_mean, listed

Definitions = Mapping[str, Definition]


def check_references(definition: Definition, definitions: Definitions) -> None:
    header = definition.header
    if not isinstance(header, SourceHeader) and definition.raw_inputs:
        help = "Declare the data as a source, with its clocks, and read that with `ref`."
        at = definition.position_of(next(iter(definition.raw_inputs.values())).kind)
        raise Flaw(Rule.FORBIDDEN_ACCESS, "Only a source reads raw data.", help, at)
    has_spine = isinstance(header, LabelHeader) or (isinstance(header, FeatureHeader) and not header.is_timeline)
    what = "timeline" if isinstance(header, FeatureHeader) and not has_spine else definition.kind
    if definition.uses_spine and not has_spine:
        help = "Only a label, or a feature without `event_time` and `known_at`, joins `spine()`."
        raise invalid(definition, "spine", f"A {what} has no spine.", help)
    readable = () if isinstance(header, SourceHeader) else ("source", "feature") if has_spine else ("source",)
    for name in definition.refs:
        _require_kind(definition, name, definitions, readable, f"A {what} cannot read")
    if cycle := _cycle(definition.name, definitions):
        message = f"These refer to each other in a circle: {' -> '.join(cycle)}."
        raise invalid(definition, cycle[1], message, "Remove one of the references.")
    own_spine = header.spine if isinstance(header, FeatureHeader | LabelHeader) else ()
    for name in definition.refs:
        other = definitions[name].header
        if isinstance(other, FeatureHeader) and (
            missing := [column for column in other.spine if column not in own_spine]
        ):
            message = f"`{name}` needs {listed(missing)}, which this {what}'s spine does not have."
            raise invalid(definition, name, message, "Add it to `entity` or `inputs`.")
    if isinstance(header, DatasetHeader):
        for kind, names in (("feature", header.features), ("label", header.labels)):
            for name in names:
                _require_kind(definition, name, definitions, (kind,), f"`{kind}s` cannot list")


def _require_kind(
    definition: Definition, name: str, definitions: Definitions, kinds: tuple[str, ...], who: str
) -> None:
    if name not in definitions:
        choices = [other for other in definitions if definitions[other].kind in (*kinds, None)]
        raise invalid(definition, name, f"There is no definition `{name}`.", did_you_mean(name, choices))
    if definitions[name].kind not in (*kinds, None):
        help = f"Name a {' or a '.join(kinds)}." if kinds else "Read raw data with `seed`, `file` or `table`."
        raise invalid(definition, name, f"{who} `{name}`, which is a {definitions[name].kind}.", help)


def _paths_from(start: str, definitions: Definitions) -> dict[str, str]:
    """For each definition that `start` reads, however indirectly, the one that leads to it."""
    reached: dict[str, str] = {}
    for name in (pending := [start]):
        for ref in definitions[name].refs:
            if ref in definitions and ref not in reached:
                reached[ref] = name
                pending.append(ref)
    return reached


def _cycle(start: str, definitions: Definitions) -> list[str]:
    reached, cycle = _paths_from(start, definitions), [start]
    while start in reached and (len(cycle) == 1 or cycle[0] != start):
        cycle.insert(0, reached[cycle[0]])
    return cycle if start in reached else []


def default_spine(
    definition: Definition, definitions: Definitions, compile_source: Callable[[str], CompiledSource | None]
) -> Schema:
    """Columns for a feature that no dataset uses yet. It is proved again for whichever rows it is later given."""
    assert isinstance(definition.header, FeatureHeader | LabelHeader)
    names = [name for name in _paths_from(definition.name, definitions) if definitions[name].kind == "source"]
    tables = [source.table for source in map(compile_source, names) if source]
    clocks = {table.schema.types[clock] for table in tables for clock in table.clocks}
    as_of = DATE if clocks == {DATE} else TIMESTAMP
    types = {
        name: stand_in_type(name, (table.schema for table in tables)) for name in needed_columns(definition.header)
    }
    matures_at = getattr(definition.header, "matures_at", None)
    types |= {matures_at: as_of} if matures_at and types[matures_at] not in TIME_TYPES else {}
    return Schema(tuple((types | {AS_OF: as_of}).items()))
