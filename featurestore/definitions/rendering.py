"""Render templates in a sandbox, noting what each one declares and refers to."""

import copy
import functools
import re
import traceback
from collections.abc import Callable, Mapping
from pathlib import PurePath
from typing import Any, Literal

import jinja2
from jinja2 import nodes
from jinja2.exceptions import SecurityError

from featurestore.definitions.budget import LONGEST_SQL, BoundedEnvironment
from featurestore.definitions.calendars import calendar_sql
from featurestore.definitions.catalog import fold
from featurestore.definitions.definition import RAW, REFS, SPINE, STORE, Definition, RawInput, ReadOptions
from featurestore.definitions.headers import HEADERS, BadArgument, read_arguments
from featurestore.definitions.positions import MARKED, MarkOrigins
from featurestore.definitions.sql import quote
from featurestore.diagnostics.findings import Flaw, Position
from featurestore.diagnostics.rules import Rule
from featurestore.errors import did_you_mean

_REQUIRED: Any = object()


class Renderer:
    def __init__(self, variables: Mapping[str, Any]) -> None:
        self._variables = variables
        self._current = Definition("", "")
        self._macros: dict[str, Callable[..., Any]] = {}
        self._environment = BoundedEnvironment(
            undefined=jinja2.StrictUndefined,
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols", MarkOrigins],
            optimized=False,
        )
        # What is rendered must be what is proved and what runs, so nothing random.
        del self._environment.filters["random"], self._environment.globals["lipsum"]
        self._environment.globals |= {kind: functools.partial(self._header, kind) for kind in HEADERS} | {
            "ref": self._ref,
            "spine": self._spine,
            "seed": functools.partial(self._raw, "seed"),
            "file": functools.partial(self._raw, "file"),
            "table": self._table,
            "calendar": calendar_sql,
            "var": self._var,
        }

    def add_macros(self, file: Definition) -> None:
        """Put a file's macros in scope everywhere, other macro files included."""
        try:
            tree = self._environment.parse(file.template, filename=file.path)
            for macro in (node for node in tree.body if isinstance(node, nodes.Macro)):
                if macro.name in self._environment.globals:
                    raise BadArgument(macro.name, f"The name `{macro.name}` is taken.", "Rename this macro.")
                self._environment.globals[macro.name] = functools.partial(self._call_macro, macro.name)
                self._macros[macro.name] = self._macro(file, macro.name)
        except Exception as error:
            file.flaw = self._explain(file, error)

    def render(self, definition: Definition) -> None:
        try:
            definition.sql = self._run(definition, definition.path)
        except Exception as error:
            definition.flaw = self._explain(definition, error)
            return
        definition.render_with_marks = lambda: self._with_marks(definition)
        if definition.header is None:
            help = "Start the file with `{{ source(...) }}`, `{{ feature(...) }}`, `{{ label(...) }}` or "
            help += "`{{ dataset(...) }}`. Files of macros belong in sql/macros/."
            definition.flaw = Flaw(Rule.INVALID_DEFINITION, "The file has no header.", help, Position(1, 1))

    def _run(self, definition: Definition, name: str) -> str:
        self._current, self._environment.steps = definition, 0
        pieces, length = [], 0
        for piece in self._compile(definition, name).generate():
            pieces.append(piece)
            if (length := length + len(piece)) > LONGEST_SQL and name != MARKED:
                message = f"The template expands to more than {LONGEST_SQL:,} characters."
                raise BadArgument("for", message, "Shorten its loops, or split it into several definitions.")
        return "".join(pieces)

    def _with_marks(self, definition: Definition) -> str:
        try:
            return self._run(Definition(definition.name, definition.path, definition.template), MARKED)
        except Exception:
            return ""  # The marks got into text that the template goes on to use.

    def _compile(self, file: Definition, name: str) -> jinja2.Template:
        code = self._environment.compile(file.template, name, file.path)
        return jinja2.Template.from_code(self._environment, code, self._environment.make_globals(None))

    def _macro(self, file: Definition, name: str) -> Callable[..., Any]:
        # Compiled at the first call, when the macros of every other file are in scope.
        module = functools.cache(lambda: self._compile(file, file.path).module)
        return lambda *args, **kwargs: getattr(module(), name)(*args, **kwargs)

    def _call_macro(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        return self._macros[name](*args, **kwargs)

    def _header(self, kind: str, /, *unnamed: Any, **arguments: Any) -> str:
        if unnamed:
            raise BadArgument(kind, f"The arguments of `{kind}` need names.", 'Write them as in `key="id"`.')
        if self._current.header:
            raise BadArgument(kind, "The file has a second header.", "Give each definition a file of its own.")
        self._current.header = read_arguments(HEADERS[kind], kind, arguments)
        return ""

    def _ref(self, name: Any) -> str:
        if _text("ref", name) not in self._current.refs:
            self._current.refs.append(name)
        return f"{quote(REFS)}.{quote(name)}"

    def _spine(self) -> str:
        self._current.uses_spine = True
        return f"{quote(STORE)}.{quote(SPINE)}"

    def _table(self, connection: Any, name: Any = None, /, **options: Any) -> str:
        if name is None:
            raise BadArgument("table", "`table` takes two names.", 'Write `table("connection", "schema.table")`.')
        if unsuited := [option for option in options if option != "types"]:
            raise BadArgument(unsuited[0], f"`table` has no option `{unsuited[0]}`.", "It takes only `types`.")
        return self._raw("table", f"{_text('table', connection)}:{_text('table', name)}", **options)

    def _raw(self, kind: Literal["seed", "file", "table"], location: Any, /, **options: Any) -> str:
        raw = RawInput(kind, _text(kind, location), read_arguments(ReadOptions, kind, options))
        name = re.sub(r"\W", "_", fold(PurePath(location).name.partition(".")[0])) or kind
        while self._current.raw_inputs.setdefault(name, raw) != raw:
            name += "_"
        return f"{quote(RAW)}.{quote(name)}"

    def _var(self, name: Any, default: Any = _REQUIRED) -> Any:
        if _text("var", name) in self._variables:
            return copy.deepcopy(self._variables[name])
        if default is _REQUIRED:
            help = f"{did_you_mean(name, self._variables)} Variables are set under [vars] in featurestore.toml."
            raise BadArgument(name, f"There is no variable `{name}`.", help)
        return default

    def _explain(self, file: Definition, error: Exception) -> Flaw:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.endswith(".sql")]
        line = next((frame.lineno for frame in reversed(frames) if frame.filename == file.path), None) or 1
        rule, word, message, help = (
            Rule.INVALID_DEFINITION,
            "",
            f"The template fails: {error}.",
            "Correct the template.",
        )
        if isinstance(error, BadArgument):
            word, message, help = error.word, error.message, error.help
        elif isinstance(error, SecurityError):
            rule, help = Rule.FORBIDDEN_ACCESS, "A template may use only its variables, macros and Jinja's filters."
        elif isinstance(error, jinja2.TemplateSyntaxError):
            message = f"The template is not valid Jinja: {error.message}"
        elif isinstance(error, RecursionError):
            message, help = "The template nests too deeply.", "Look for a macro that calls itself without end."
        elif undefined := re.fullmatch(r"'(\w+)' is undefined", str(error)):
            word, message = undefined[1], f"`{undefined[1]}` is not defined."
            assigned = (name.name for name in self._environment.parse(file.template).find_all(nodes.Name))
            help = did_you_mean(word, {*self._environment.globals, *assigned} - {word})
        if frames and frames[-1].filename != file.path:
            message += f" (in {frames[-1].filename}, line {frames[-1].lineno})"
        return Flaw(rule, message, help, file.position_of(word, line) if word else Position(line, 1))


def _text(call: str, value: Any) -> str:
    if isinstance(value, jinja2.Undefined):
        value._fail_with_undefined_error()
    if not isinstance(value, str) or not value:
        raise BadArgument(call, f"`{call}` takes a name in quotes.", f'Write `{call}("name")`.')
    return value
