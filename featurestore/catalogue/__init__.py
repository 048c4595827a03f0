"""The project as one offline page: descriptions, clocks, verdicts and lineage."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from featurestore import pages
from featurestore.compiler.lint import lint
from featurestore.compiler.listing import Listing, listing
from featurestore.compiler.workspace import Workspace
from featurestore.definitions.catalog import AS_OF, fold
from featurestore.definitions.definition import Definition
from featurestore.definitions.headers import DatasetHeader
from featurestore.engine.compiled import Compiled, CompiledFeature, CompiledSource
from featurestore.storage.files import written_whole

_KINDS = ("source", "feature", "label", "dataset", None)


@dataclass(frozen=True)
class Entry:
    definition: Definition
    clocks: Listing
    reads: list[str]
    columns: list[tuple[str, str, str]]
    """Each one's name, its type, and when it is known."""


def write_catalogue(workspace: Workspace, output: Path | None) -> Path:
    pages.check_page_path(output)
    compiler, state = workspace.compiler, workspace.state
    report, entries = lint(compiler, list(compiler.definitions)), {}
    for definition in sorted(compiler.definitions.values(), key=lambda definition: _KINDS.index(definition.kind)):
        header, clocks = definition.header, listing(definition)
        listed = (*header.features, *header.labels) if isinstance(header, DatasetHeader) else ()
        reads = [name for name in dict.fromkeys((*definition.refs, *listed)) if name in compiler.definitions]
        compiled = next(iter(compiler.outcomes[definition.name].values())).compiled
        entries[definition.name] = Entry(definition, clocks, reads, _columns(compiled, clocks) if compiled else [])
    page = pages.render(
        Path(__file__).with_name("catalogue.html.jinja"),
        project=state.project.name,
        entries=entries,
        report=report,
        verdicts=report.verdicts,
        places=_places(entries),
    )
    path = output or state.make(state.root / "reports") / "_catalogue.html"
    with written_whole(path) as draft:
        draft.write_text(page, encoding="utf-8")
    return path


def _columns(compiled: Compiled, clocks: Listing) -> list[tuple[str, str, str]]:
    if isinstance(compiled, CompiledSource):
        table = compiled.table
        known = [
            (name, type, table.clock_of.get(fold(name), table.known_at or "always"))
            for name, type in table.schema.columns
        ]
        return known + [
            (name, compiled.outputs.types.get(name, ""), "not declared, so unreadable") for name in table.hidden
        ]
    if isinstance(compiled, CompiledFeature):
        return [
            (name, type, (clocks.kind == "label" and clocks.known_at) or AS_OF)
            for name, type in compiled.values.columns
        ]
    return [(name, type, AS_OF) for name, type in compiled.outputs.columns]


def _places(entries: Mapping[str, Entry]) -> dict[str, tuple[int, int]]:
    """A column and a row for each, to the right of what it reads, and near what it is tied to."""
    depths: dict[str, int] = {}
    order: list[str] = []

    def depth(name: str) -> int:
        if name not in depths:
            depths[name] = 0  # A broken project may have a circle.
            depths[name] = max((depth(read) + 1 for read in entries[name].reads), default=0)
            order.append(name)
        return depths[name]

    last = max(map(depth, reversed(list(entries))), default=0)
    rows: Counter[int] = Counter()
    places: dict[str, tuple[int, int]] = {}
    for name in order:
        column = last if entries[name].clocks.kind == "dataset" else depths[name]
        row = max(rows[column], min((places[read][1] for read in entries[name].reads if read in places), default=0))
        places[name], rows[column] = (column, row), row + 1
    return places
