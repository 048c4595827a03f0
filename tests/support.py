"""Small projects for tests."""

import shutil
import textwrap
from pathlib import Path

from click.testing import CliRunner

from featurestore import Project
from featurestore.cli import main

REPOSITORY = Path(__file__).parents[1]
CASES = REPOSITORY / "tests" / "cases"


def write(root, files):
    """A name with no folder and no suffix is a definition."""
    for name, content in files.items():
        path = root / (name if "." in name else f"sql/{name}.sql")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
    return root


def project(root, files, **options):
    return Project(write(root, files), **options)


def world(root, files=None):
    """The invented world of tests/cases/world, and these files."""
    shutil.copytree(CASES / "world", root, dirs_exist_ok=True)
    return project(root, files or {})


def on_requests(name, kind="features"):
    """A dataset that gives a feature or a label of the world its spine."""
    header = f'dataset(key="request_id", {kind}=["{name}"], data_through="2024-05-21")'
    return "{{ " + header + ' }}\nselect * from {{ ref("requests") }}'


def run(root, *words):
    return CliRunner().invoke(main, [*map(str, words), "--project-dir", str(root)], catch_exceptions=False)
