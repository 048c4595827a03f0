"""The command line: the only layer that prints. Each command loads what it needs, so that `--help` is quick."""

from featurestore.cli.commands import main

__all__ = ["main"]
