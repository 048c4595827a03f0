"""Find a project's definitions, and render each when it is first asked for."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from featurestore.definitions.budget import LONGEST_SQL
from featurestore.definitions.catalog import fold
from featurestore.definitions.decoding import read_text
from featurestore.definitions.definition import Definition
from featurestore.definitions.rendering import Renderer
from featurestore.diagnostics.findings import Flaw, Position
from featurestore.diagnostics.rules import Rule


class Definitions(Mapping[str, Definition]):
    """The definitions by name. `strays` are the files that have a fault and no name to be found under."""

    def __init__(self, root: Path, variables: Mapping[str, Any], texts: Mapping[str, str] | None = None) -> None:
        self._root, self._texts = root, texts or {}
        self._renderer = Renderer(variables)
        self._paths: dict[str, list[Path]] = {}
        self._rendered: dict[str, Definition] = {}
        self.strays: list[Definition] = []
        first_spelling: dict[str, str] = {}
        for path in _sql_files(root):
            if path.is_relative_to(root / "sql" / "macros"):
                self._add_macros(path)
            else:
                self._paths.setdefault(first_spelling.setdefault(fold(path.stem), path.stem), []).append(path)

    def __getitem__(self, name: str) -> Definition:
        if name not in self._rendered:
            path, *namesakes = self._paths[name]
            definition = self._rendered[name] = self._read(path)
            if namesakes:
                message = f"{self._relative(namesakes[0])} has the same name."
                help = "A definition is named by its file, whatever the folder. Rename one of the two."
                definition.flaw = Flaw(Rule.INVALID_DEFINITION, message, help, Position(1, 1))
            elif not definition.flaw:
                self._renderer.render(definition)
        return self._rendered[name]

    def __contains__(self, name: object) -> bool:
        return name in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)

    def of_kind(self, kind: str) -> list[str]:
        return [name for name in self if self[name].kind == kind]

    def _add_macros(self, path: Path) -> None:
        file = self._read(path)
        if not file.flaw:
            self._renderer.add_macros(file)
        if file.flaw:
            self.strays.append(file)

    def _read(self, path: Path) -> Definition:
        relative = self._relative(path)
        if not path.resolve().is_relative_to(self._root):
            return _unreadable(
                path, relative, "The file is a link to one outside the project.", "Copy it into the project."
            )
        return (
            Definition(path.stem, relative, self._texts[relative])
            if relative in self._texts
            else read_file(path, relative)
        )

    def _relative(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix()


def read_file(path: Path, shown_as: str) -> Definition:
    try:
        if path.stat().st_size > LONGEST_SQL:
            return _unreadable(
                path, shown_as, f"The file is larger than {LONGEST_SQL:,} bytes.", "Split it into several."
            )
        return Definition(path.stem, shown_as, read_text(path))
    except UnicodeDecodeError:
        return _unreadable(path, shown_as, "The file is not text in a known encoding.", "Save it as UTF-8.")
    except OSError as error:
        return _unreadable(
            path, shown_as, f"The file cannot be read: {error.strerror}.", "Make it readable, or remove it."
        )


def _unreadable(path: Path, shown_as: str, message: str, help: str) -> Definition:
    return Definition(path.stem, shown_as, flaw=Flaw(Rule.INVALID_DEFINITION, message, help, Position(1, 1)))


def _sql_files(root: Path) -> list[Path]:
    folder = root / "sql"
    files = (path for path in folder.rglob("*") if path.suffix.lower() == ".sql" and not path.is_dir())
    # Editors and notebooks keep their copies in hidden files and folders.
    return sorted(path for path in files if not any(part.startswith(".") for part in path.relative_to(folder).parts))
