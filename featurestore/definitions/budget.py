"""A Jinja sandbox that also bounds the work of a template, and the size of what it makes."""

import re
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any

from jinja2 import nodes
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer

from featurestore.definitions.headers import BadArgument

LONGEST_SQL = 2_000_000
MOST_STEPS = 1_000_000
_CHARACTERS_A_STEP = 200
_MOST_BITS = 4096
_PADDING = {
    "center",
    "ljust",
    "rjust",
    "zfill",
    "expandtabs",
    "indent",
    "batch",
    "slice",
    "to_bytes",
    "tojson",
    "round",
}
_WIDE_FORMAT = re.compile(r"(%[-+ #0]*|\{[^{}]*:[^{}]*)\d*\.?(\d{6}|\*|\{)")


class BoundedEnvironment(SandboxedEnvironment):
    intercepted_binops = frozenset(("*", "**", "%"))
    steps = 0

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.filters |= {
            name: self._guarded(name, self.filters[name])
            for name in (*_PADDING, "format", "replace", "join")
            if name in self.filters
        }
        self.filters |= {"_spent": self._spent, "_each": self._each}

    def _parse(self, source: str, name: str | None, filename: str | None) -> nodes.Template:
        tree: nodes.Template = _Meter().visit(super()._parse(source, name, filename))
        tree.set_environment(self)
        return tree

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%":
            _foresee("format", left)
        elif operator == "**":
            _require(not isinstance(left, int) or not isinstance(right, int) or left.bit_length() * right <= _MOST_BITS)
        elif isinstance(left, int) and isinstance(right, int):
            _require(left.bit_length() + right.bit_length() <= _MOST_BITS)
        else:
            for items, times in ((left, right), (right, left)):
                _require(
                    not (isinstance(items, Sized) and isinstance(times, int)) or _size(items) * times <= LONGEST_SQL
                )
        return super().call_binop(context, operator, left, right)

    def call(self, context: Context, function: Any, /, *arguments: Any, **named: Any) -> Any:
        if owner := getattr(function, "__self__", None) or getattr(
            getattr(function, "__wrapped__", None), "__self__", None
        ):
            arguments = tuple(list(given) if isinstance(given, Iterator) else given for given in arguments)
            _foresee(function.__name__, owner, *arguments, *named.values())
        result = super().call(context, function, *arguments, **named)
        self._spent(owner if isinstance(owner, list) and function.__name__ == "extend" else None)
        return result

    def _guarded(self, name: str, filter: Callable[..., Any]) -> Callable[..., Any]:
        def guarded(*arguments: Any, **named: Any) -> Any:
            arguments = tuple(list(given) if isinstance(given, Iterator) else given for given in arguments)
            _foresee(name, *arguments[hasattr(filter, "jinja_pass_arg") :], *named.values())
            return filter(*arguments, **named)

        vars(guarded).update(vars(filter))
        return guarded

    def _spent(self, value: Any) -> Any:
        size = _size(value)
        _require(size <= LONGEST_SQL)
        self.steps += 1 + size // _CHARACTERS_A_STEP
        if self.steps > MOST_STEPS:
            message = f"The template takes more than {MOST_STEPS:,} steps."
            raise BadArgument("for", message, "Shorten its loops, or split it into several definitions.")
        return value

    def _each(self, items: Iterable[Any]) -> Iterator[Any]:
        return map(self._spent, items)


class _Meter(NodeTransformer):
    """Passes each turn of a loop, and each value that can grow, through the budget."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        node = super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = _through("_each", node.iter)
        elif isinstance(node, nodes.Output):
            node.nodes = [
                part if isinstance(part, nodes.TemplateData) else _through("_spent", part) for part in node.nodes
            ]
        elif (
            isinstance(node, nodes.Concat | nodes.Add | nodes.List | nodes.Dict)
            or (getattr(node, "ctx", "") == "load" and isinstance(node, nodes.Tuple))
            or (isinstance(node, nodes.Filter) and node.node)
        ):
            return _through("_spent", node)
        return node


def _through(filter: str, node: nodes.Node) -> nodes.Filter:
    return nodes.Filter(node, filter, [], [], None, None, lineno=node.lineno)


def _size(value: Any) -> int:
    """About its length as text, counted no further than the limit."""
    size, pending = 0, [value]
    while pending and size <= LONGEST_SQL:
        part = pending.pop()
        size += len(part) if isinstance(part, str | bytes | list | tuple | dict) else 0
        if isinstance(part, list | tuple | dict):
            pending += part.values() if isinstance(part, dict) else part
    return size


def _foresee(name: str, *arguments: Any) -> None:
    """Refuse, before it is made, a result that a small argument would make huge."""
    texts = [len(given) for given in arguments if isinstance(given, str)]
    if name in _PADDING:
        lines = (
            arguments[0].count("\n") + arguments[0].count("\t") + 1 if texts and isinstance(arguments[0], str) else 1
        )
        _require(all(abs(given) * lines <= LONGEST_SQL for given in arguments[1:] if isinstance(given, int)))
    elif name in ("format", "format_map") and isinstance(arguments[0], str):
        _require(not _WIDE_FORMAT.search(arguments[0]))
    elif name == "replace" and len(texts) == 3:
        _require(arguments[0].count(arguments[1]) * texts[2] <= LONGEST_SQL)
    elif name == "join" and len(arguments) > 1 and all(isinstance(given, Sized) for given in arguments[:2]):
        _require(len(arguments[0]) * len(arguments[1]) <= LONGEST_SQL)


def _require(is_small: bool) -> None:
    if not is_small:
        message = f"The template makes a value larger than the limit of {LONGEST_SQL:,} characters."
        raise BadArgument("", message, "Look for a loop or a repetition that runs away.")
