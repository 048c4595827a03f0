"""HTML: whole pages, and tables for notebooks. Users' text is always escaped."""

import html
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

lazy import jinja2
lazy from markupsafe import Markup

from featurestore.errors import Error


def render(template: Path, filters: dict[str, Any] | None = None, /, **values: Any) -> str:
    """The template can include its neighbours and `page.css`. Its imports see the values too."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= values
    environment.filters |= {"prose": lambda text: Markup(prose(text))} | (filters or {})
    return environment.get_template(template.name).render()


def prose(text: object) -> str:
    return re.sub(r"`([^`]*)`", r"<code>\1</code>", html.escape(str(text)))


def check_page_path(path: Path | None) -> None:
    if path and (path.suffix.lower() not in (".html", ".htm") or not path.parent.is_dir()):
        raise Error(f"Cannot write the page to {path}. Give a file that ends in .html, in a folder that exists.")


def notebook_table(caption: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object, tag: str = "td") -> str:
        text = "" if value is None else f"{value:,}" if type(value) is int else prose(value)
        return f'<{tag} style="text-align: {"right" if type(value) is int else "left"}">{text}</{tag}>'

    body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in rows)
    head = "".join(cell(heading, "th") for heading in headings)
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>" if body else ""
    # Or a notebook would set whatever lies between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{f"<p>{prose(caption)}</p>" * bool(caption)}{table}</div>'
