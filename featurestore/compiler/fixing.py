"""Write a missing bound into a template, and keep the change only if the result is proved."""

import difflib
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from sqlglot.tokenizer_core import Token, TokenType

from featurestore.compiler.lint import lint
from featurestore.compiler.workspace import Workspace
from featurestore.definitions.decoding import encoding_of
from featurestore.definitions.definition import Definition
from featurestore.definitions.sql import DIALECT
from featurestore.diagnostics.findings import Finding, Remedy
from featurestore.storage.files import written_whole

Edit = tuple[int, int, str]
_T = TokenType
_AFTER_WHERE = {
    _T.GROUP_BY,
    _T.HAVING,
    _T.QUALIFY,
    _T.WINDOW,
    _T.ORDER_BY,
    _T.LIMIT,
    _T.SEMICOLON,
    _T.UNION,
    _T.EXCEPT,
    _T.INTERSECT,
}
_NEXT_TABLE = {_T.JOIN, _T.LEFT, _T.RIGHT, _T.FULL, _T.INNER, _T.CROSS, _T.ASOF, _T.SEMI, _T.ANTI, _T.NATURAL, _T.COMMA}


@dataclass(frozen=True)
class Fix:
    definition: str
    path: str
    before: str
    after: str

    @property
    def diff(self) -> str:
        old, new = ([f"{line}\n" for line in text.splitlines()] for text in (self.before, self.after))
        return "".join(difflib.unified_diff(old, new, f"a/{self.path}", f"b/{self.path}"))

    def write(self, root: Path) -> None:
        """With the file's own line endings and encoding."""
        path = (root / self.path).resolve()
        saved = path.read_bytes()
        encoding = encoding_of(saved)
        with written_whole(path) as draft:
            draft.write_text(self.after, encoding, newline="\r\n" if "\r\n" in saved.decode(encoding) else "\n")
            draft.chmod(path.stat().st_mode)


def proved_fixes(opened: Callable[[dict[str, str]], AbstractContextManager[Workspace]], names: list[str]) -> list[Fix]:
    """`opened` gives the project with these texts in place of its files'."""
    with opened({}) as workspace:
        errors, definitions = lint(workspace.compiler, names).errors, workspace.compiler.definitions
        broken = [definitions[name] for name in dict.fromkeys(error.definition for error in errors if error.remedies)]
        fixes = [fix for file in broken if (fix := _proposed_fix(file, [e for e in errors if e.path == file.path]))]
    # One that is not proved is dropped, and so may be one that reads it.
    while fixes:
        with opened({fix.path: fix.after for fix in fixes}) as workspace:
            verdicts = lint(workspace.compiler, [fix.definition for fix in fixes]).verdicts
        if len(proved := [fix for fix in fixes if verdicts[fix.definition] != "rejected"]) == len(fixes):
            break
        fixes = proved
    return fixes


def _proposed_fix(definition: Definition, errors: list[Finding]) -> Fix | None:
    edits: set[Edit] = set()
    for remedy in (remedy for error in errors for remedy in error.remedies):
        edit = (remedy.at, remedy.end, remedy.text) if remedy.end else _addition(definition.sql, remedy)
        if not edit or not (span := definition.source_map.written_span(*edit[:2])):
            return None
        edits.add((*span, edit[2]))
    text = definition.template
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return Fix(definition.name, definition.path, definition.template, text) if edits else None


def _addition(sql: str, remedy: Remedy) -> Edit | None:
    """The bound goes at the end of its table's ON or, for a table that has none, in WHERE."""
    tokens = list(_at_one_depth([token for token in DIALECT.tokenize(sql) if token.start >= remedy.at]))
    join, rest = _until(tokens, _NEXT_TABLE | _AFTER_WHERE | {_T.WHERE}), _until(tokens, _AFTER_WHERE)
    clause, opener = (join, _T.ON) if _T.ON in _types(join) else (rest, _T.WHERE)
    if _T.USING in _types(join):
        return None
    end = clause[-1].end + 1
    line = sql[sql.rfind("\n", 0, end) + 1 : end]
    if opener not in _types(clause):
        return end, end, f"\n{re.sub(r'[^ ].*', '', line)}where {remedy.text}"
    if _T.OR in _types(clause)[_types(clause).index(opener) :]:
        return None
    own_line = re.match(r"(\s*)(and|on)\b", line, re.IGNORECASE)
    word = "AND" if any(token.text in ("ON", "WHERE") for token in clause) else "and"
    return end, end, (f"\n{own_line[1]}" if own_line else " ") + f"{word} {remedy.text}"


def _at_one_depth(tokens: list[Token]) -> Iterator[Token]:
    """The tokens up to the end of the query that the first is in, with each bracket's content left out."""
    depth = 0
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        depth += token.token_type in (_T.L_PAREN, _T.L_BRACKET, _T.CASE)
        depth -= token.token_type in (_T.R_PAREN, _T.R_BRACKET, _T.END)
        if depth < 0:
            return
        is_call = following and following.token_type == _T.L_PAREN and token.token_type in (_T.LEFT, _T.RIGHT)
        if not depth and not is_call:
            yield token


def _types(tokens: list[Token]) -> list[TokenType]:
    return [token.token_type for token in tokens]


def _until(tokens: list[Token], stops: set[TokenType]) -> list[Token]:
    return tokens[: next((place for place, token in enumerate(tokens) if token.token_type in stops), len(tokens))]
