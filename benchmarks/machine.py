"""The hardware and the library versions that a figure was measured with."""

import json
import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

_LIBRARIES = ("featurestore", "duckdb", "numba", "numpy", "pandas", "polars", "pyarrow", "sqlglot")
_LIST_INSTALLED = (
    "import importlib.metadata as m, json; print(json.dumps({d.name.lower(): d.version for d in m.distributions()}))"
)


def describe() -> str:
    cores = os.process_cpu_count()
    gibibytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"- {_processor()}, {cores} cores, {gibibytes:.0f} GiB, {platform.system()} {platform.machine()}\n"
        f"- Python {platform.python_version()}, {versions(Path(sys.executable), _LIBRARIES)}"
    )


def versions(python: Path, libraries: Iterable[str]) -> str:
    found = installed(python)
    return ", ".join(f"{library} {found[library]}" for library in libraries if library in found)


def installed(python: Path) -> dict[str, str]:
    return dict(json.loads(subprocess.check_output([python, "-c", _LIST_INSTALLED])))


def _processor() -> str:
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*:\s*(.+)", details.read_text()) if details.exists() else None
    return model[1] if model else platform.processor() or "An unknown processor"
