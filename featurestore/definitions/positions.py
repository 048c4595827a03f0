"""The way back from rendered SQL to the template as it was written."""

import bisect
import re
from collections.abc import Iterator

from jinja2 import Environment
from jinja2.ext import Extension
from jinja2.lexer import TOKEN_DATA, TOKEN_VARIABLE_BEGIN, Token, TokenStream

from featurestore.diagnostics.findings import Position

_MARK = re.compile("\ue000([ve])(\\d+)\ue001")
MARKED = "marked"


def mark(offset: int, verbatim: bool = False) -> str:
    """Says that what follows was written at this offset."""
    return f"\ue000{'v' if verbatim else 'e'}{offset}\ue001"


def without_marks(text: str) -> str:
    return _MARK.sub("", text)


class MarkOrigins(Extension):
    """In a template named MARKED, precedes each run of text and each expression with its offset in the file."""

    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        self._source = ""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        self._source = source
        return source

    def filter_stream(self, stream: TokenStream) -> Iterator[Token] | TokenStream:
        return self._marked(stream, self._source) if stream.name == MARKED else stream

    @staticmethod
    def _marked(stream: TokenStream, source: str) -> Iterator[Token]:
        # Tokens carry only a line, so each is looked for from the end of the one before.
        line_starts = [0, *(newline.end() for newline in re.finditer("\n", source))]
        cursor = 0
        for token in stream:
            cursor = max(cursor, line_starts[token.lineno - 1])
            if token.type in (TOKEN_DATA, TOKEN_VARIABLE_BEGIN) or token.type.endswith("_end"):
                text = token.value.strip() if token.type != TOKEN_DATA else token.value
                start = max(source.find(text, cursor), cursor)
                cursor = start + len(text)
                if not token.type.endswith("_end"):
                    yield Token(token.lineno, TOKEN_DATA, mark(start, verbatim=token.type == TOKEN_DATA))
            yield token


class SourceMap:
    def __init__(self, template: str, sql: str, marked: str) -> None:
        self._template, self._sql = template, sql
        self._runs: list[tuple[int, int, bool]] = []
        # A filter or a test on captured text can be changed by the marks, and then they say nothing.
        if without_marks(marked) == sql:
            removed = 0
            for found in _MARK.finditer(marked):
                self._runs.append((found.start() - removed, int(found[2]), found[1] == "v"))
                removed += len(found[0])

    def written_offset(self, offset: int) -> int:
        """Where the character at this offset of the SQL was written, or the expression that produced it."""
        if run := self._run_at(offset):
            rendered, written, verbatim = run
            return written + (offset - rendered if verbatim else 0)
        return max(self._template.find(self._sql[offset:].partition("\n")[0][:20]), 0)

    def written_span(self, start: int, end: int) -> tuple[int, int] | None:
        """The span of the template that an edit of the SQL maps to, if it lies within text that was copied as is."""
        for run in (self._run_at(start - 1), self._run_at(start)):
            if run and run[2]:
                first, last = run[1] + start - run[0], run[1] + end - run[0]
                if self._template[run[1] : last] == self._sql[run[0] : end]:
                    return first, last
        return None

    def _run_at(self, offset: int) -> tuple[int, int, bool] | None:
        index = bisect.bisect_right(self._runs, offset, key=lambda run: run[0])
        return self._runs[index - 1] if index else None


def position_at(text: str, offset: int) -> Position:
    return Position(text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))
