"""One file under `sql/`, rendered."""

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field

from featurestore.definitions.headers import Arguments, Header, Names
from featurestore.definitions.positions import SourceMap, position_at
from featurestore.diagnostics.findings import Finding, Flaw, Position

# Rendered SQL names tables in these schemas, so that no CTE can shadow one.
REFS, RAW, STORE = "ref", "raw", "store"
SPINE = "spine"


class ReadOptions(Arguments):
    nullstr: Names | None = None
    dateformat: str | None = None
    timestampformat: str | None = None
    types: dict[str, str] = {}
    encoding: str | None = None
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    skip: Annotated[int, Field(ge=0, le=10_000)] | None = None
    sheet: str | None = None
    row_number: str | None = None


@dataclass(frozen=True)
class RawInput:
    """A call of `seed`, `file` or `table`. A table's location is `connection:schema.table`."""

    kind: Literal["seed", "file", "table"]
    location: str
    options: ReadOptions

    @property
    def connection(self) -> str | None:
        return self.location.partition(":")[0] if self.kind == "table" else None

    @property
    def table(self) -> str:
        return self.location.partition(":")[2]


@dataclass
class Definition:
    """If `flaw` is set, the file could not be rendered, and the fields after it may be incomplete."""

    name: str
    path: str
    template: str = ""
    flaw: Flaw | None = None
    header: Header | None = None
    sql: str = ""
    refs: list[str] = field(default_factory=list)
    raw_inputs: dict[str, RawInput] = field(default_factory=dict)
    uses_spine: bool = False
    render_with_marks: Callable[[], str] = str

    def __getstate__(self) -> dict[str, object]:
        """Another process gets the result of rendering, and no means to render."""
        return {**vars(self), "render_with_marks": str}

    @property
    def kind(self) -> str | None:
        return self.header.kind if self.header else None

    @property
    def description(self) -> str:
        """The header's description, or else the comment that opens the file."""
        opening = itertools.takewhile(lambda line: line.startswith("--"), self.template.lstrip().splitlines())
        return (self.header and self.header.description) or " ".join(line.lstrip("- ") for line in opening)

    @cached_property
    def source_map(self) -> SourceMap:
        return SourceMap(self.template, self.sql, self.render_with_marks())

    def position_of(self, word: str, from_line: int = 1) -> Position:
        """Where the template first has this word inside a Jinja tag."""
        pattern = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)", re.IGNORECASE)
        tags = re.finditer(r"\{[{%].*?[}%]\}(?!\})", self.template, re.DOTALL)
        places = (
            position_at(self.template, found.start())
            for tag in tags
            for found in pattern.finditer(self.template, tag.start(), tag.end())
        )
        return next((place for place in places if place.line >= from_line), Position(from_line, 1))

    def finding(self, flaw: Flaw) -> Finding:
        if isinstance(flaw.at, int):
            at = position_at(self.template, self.source_map.written_offset(flaw.at))
        else:
            at = flaw.at or self.position_of(self.kind or "")
        excerpt = "".join(self.template.split("\n")[at.line - 1 : at.line])
        return Finding(flaw.rule, self.name, self.path, *at, flaw.message, flaw.help, excerpt, remedies=flaw.remedies)
