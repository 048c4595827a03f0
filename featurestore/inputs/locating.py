"""Find the files that a call of `seed` or `file` means, and tell their formats."""

import glob
from pathlib import Path
from urllib.parse import unquote

from featurestore.errors import Error, did_you_mean

PARQUET, DELIMITED, WORKBOOK, JSON_LINES = "Parquet", "CSV", "xlsx", "JSON Lines"
_FORMATS = (
    dict.fromkeys((".parquet", ".pq"), PARQUET)
    | dict.fromkeys((".csv", ".tsv", ".txt"), DELIMITED)
    | dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), WORKBOOK)
    | dict.fromkeys((".jsonl", ".ndjson"), JSON_LINES)
)
_PACKINGS = (".gz", ".bz2", ".xz", ".zst", ".zip")


class Absent(Error):
    """The data is not to be had here."""


def seed_file(root: Path, name: str) -> Path:
    folder = root / "seeds"
    files = {path: _stem(path.name) for path in sorted(folder.rglob("*")) if _format(path) and _is_data(path, folder)}
    found = [p for p, stem in files.items() if name in (stem, p.name, _stem(p.relative_to(folder).as_posix()))]
    if not found:
        raise Absent(f"There is no file for `{name}` in seeds/. {did_you_mean(name, files.values())}")
    if len(found) > 1:
        both = " and ".join(path.relative_to(root).as_posix() for path in found)
        raise Error(f"The seed `{name}` could be {both}. Remove one, or give the whole name of the file.")
    return found[0]


def matching_files(root: Path, pattern: str) -> list[Path]:
    """A folder stands for the data files below it."""
    exact = root / pattern
    if exact.is_file():
        return [exact]
    if exact.is_dir():
        files = [path for path in exact.rglob("*") if _format(path) and _is_data(path, exact)]
    else:
        matches = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207 (it takes absolute patterns)
        files = [path for match in matches if (path := root / match).is_file() and not _is_litter(path)]
    if not files:
        nearby = [path.name for path in exact.parent.glob("*.*")] if exact.resolve().is_relative_to(root) else []
        hint = f" {did_you_mean(exact.name, nearby)}" if nearby and not exact.is_dir() else ""
        raise Absent(f"No file matches `{pattern}`, which is taken from the project's folder.{hint}")
    return sorted(files)


def _is_data(path: Path, folder: Path) -> bool:
    hidden = any(part.startswith((".", "_")) and "=" not in part for part in path.relative_to(folder).parts[:-1])
    return path.is_file() and not hidden and not _is_litter(path)


def _is_litter(path: Path) -> bool:
    """What Excel, macOS and Spark leave beside the data."""
    return path.name.startswith(("~$", ".", "_SUCCESS", "_metadata", "_common_metadata"))


def format_of(path: Path) -> str:
    if not (found := _format(path)):
        cure = f"End it in one of {', '.join(_FORMATS)}, and then perhaps in one of {', '.join(_PACKINGS)}."
        raise Error(f"the name {path.name} tells no format. {cure}")
    return found


def _format(path: Path) -> str | None:
    return _FORMATS.get(Path(_unpacked_name(path.name)).suffix.lower())


def is_packed(path: Path) -> bool:
    return path.suffix.lower() in _PACKINGS


def _unpacked_name(name: str) -> str:
    return name.rpartition(".")[0] if is_packed(Path(name)) else name


def _stem(name: str) -> str:
    return _unpacked_name(name).rpartition(".")[0]


def partition_values(path: Path, root: Path) -> dict[str, str | None]:
    """From the folders named as Hive does, as in `year=2024`."""
    folders = path.relative_to(root).parts[:-1] if path.is_relative_to(root) else path.parts[:-1]
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder[1:])
    return {name: None if value in ("", "NULL", "__HIVE_DEFAULT_PARTITION__") else value for name, value in pairs}
