"""`featurestore.toml`: variables, connections, the folders that sources may read, and limits."""

import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import NonNegativeInt, PositiveInt

from featurestore.definitions.decoding import read_text
from featurestore.definitions.headers import Arguments, BadArgument, read_arguments
from featurestore.errors import Error

FILE_NAME = "featurestore.toml"
_BYTES = {"kb": 10**3, "mb": 10**6, "gb": 10**9, "tb": 10**12, "kib": 2**10, "mib": 2**20, "gib": 2**30, "tib": 2**40}
LEAST_MEMORY = 100 * 10**6


class Inputs(Arguments):
    folders: tuple[str, ...] = ()


class Limits(Arguments):
    memory: str | None = None


class Models(Arguments):
    trusted: tuple[str, ...] = ()


class SparkSettings(Arguments):
    master: str | None = None
    conf: dict[str, str | bool | int | float] = {}
    rows_per_task: PositiveInt = 2_000_000
    broadcast_rows: NonNegativeInt = 500_000


class Settings(Arguments):
    vars: dict[str, Any] = {}
    connections: dict[str, str] = {}
    inputs: Inputs = Inputs()
    limits: Limits = Limits()
    models: Models = Models()
    spark: SparkSettings = SparkSettings()


def load_settings(root: Path) -> Settings:
    path = root / FILE_NAME
    if not path.is_file():
        return Settings()
    try:
        tables = tomllib.loads(read_text(path))
        for name, model in (("inputs", Inputs), ("limits", Limits), ("models", Models), ("spark", SparkSettings)):
            if isinstance(tables.get(name), dict):
                read_arguments(model, f"[{name}]", tables[name])
        return read_arguments(Settings, "The file", tables)
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        cure = "Correct it. A Windows path needs single quotes, or forward slashes."
        raise Error(f"{FILE_NAME}: {error}. {cure}") from None
    except BadArgument as bad:
        raise Error(f"{FILE_NAME}: {bad.message} {bad.help}") from None


def parse_memory(text: str) -> int:
    written = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([a-z]+)\s*", str(text).lower())
    if not written or written[2] not in _BYTES:
        raise Error(f"The memory limit {text!r} is not a size. Write one such as 2GB or 500MB.")
    if (size := int(float(written[1]) * _BYTES[written[2]])) < LEAST_MEMORY:
        raise Error(f"The memory limit {text} is too small to work in. Give at least 100MB.")
    return size
