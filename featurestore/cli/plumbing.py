"""What every command shares: its options, its progress line, and how it fails."""

import functools
import json
import logging
import os
import signal
import socket
import sys
import threading
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
lazy from rich.console import Console
lazy from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from featurestore.errors import Error
from featurestore.storage.parallel import collect_seldom
lazy from featurestore.cli.findings import print_findings
lazy from featurestore.diagnostics.findings import Rejected
lazy from featurestore.project import Project

_GRACE = 1.0


@dataclass(frozen=True)
class Invocation:
    project_dir: str
    output_format: str
    variables: dict[str, Any]

    @property
    def wants_json(self) -> bool:
        return self.output_format == "json"

    def path_from_here(self, path: str) -> str:
        """A file of the project, as seen from the folder that the command runs in."""
        in_project = Path(self.project_dir, path)
        return Path(os.path.relpath(in_project if in_project.exists() else path)).as_posix()

    def project(self) -> Project:
        return Project(self.project_dir, variables=self.variables)


def echo_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, default=str))


def verb(*formats: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the shared options, as an Invocation. The first format is the default."""
    choices = formats or ("text", "json")

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @click.option("--project-dir", default=".", metavar="FOLDER", help="The project's folder, if not this one.")
        @click.option("--output-format", type=click.Choice(choices), default=choices[0], show_default=True)
        @click.option("--var", "variables", multiple=True, metavar="NAME=VALUE", help="Set a template variable.")
        @functools.wraps(command)
        def run(project_dir: str, output_format: str, variables: tuple[str, ...], **options: Any) -> None:
            invocation = Invocation(project_dir, output_format, dict(map(_variable, variables)))
            collect_seldom()
            try:
                with _quick_to_stop():
                    command(invocation, **options)
            except Error as error:
                _report(error, invocation)
                sys.exit(error.exit_code)
            except KeyboardInterrupt:
                click.echo("Interrupted.", err=True)
                sys.exit(130)

        return run

    return decorate


@contextmanager
def _quick_to_stop() -> Iterator[None]:
    """A kernel or a driver can keep Ctrl-C waiting. The store survives a kill, so the process then simply ends."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    signals, sender = socket.socketpair()
    sender.setblocking(False)

    def watch() -> None:
        with signals:
            while number := signals.recv(1):
                if number[0] == signal.SIGINT and not ended.wait(_GRACE):
                    os.write(2, b"\x1b[?25h\n" * os.isatty(2) + b"Interrupted.\n")
                    os._exit(130)

    ended, previous = threading.Event(), signal.set_wakeup_fd(sender.fileno())
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        signal.set_wakeup_fd(previous)
        sender.close()


def pairs(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """For an option that is given as NAME=VALUE, many times."""
    if not all("=" in pair for pair in given):
        raise click.BadParameter(f"write {option.metavar}.")
    return dict(pair.partition("=")[::2] for pair in given)


def _variable(assignment: str) -> tuple[str, Any]:
    name, equals, value = assignment.partition("=")
    if not equals:
        raise click.BadParameter(f"write {assignment}=VALUE.", param_hint="--var")
    try:
        return name, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return name, value


def _report(error: Error, invocation: Invocation) -> None:
    findings = error.findings if isinstance(error, Rejected) else []
    if invocation.wants_json:
        echo_json({"error": str(error), "findings": [finding.to_dict() for finding in findings]})
    print_findings(findings, err=True)
    message = "nothing was run, since a definition is rejected." if findings else error
    click.echo(f"{click.style('error', fg='red', bold=True)}: {message}", err=True)


class _Notices(logging.Handler):
    def __init__(self, warn: Callable[[str], object], step: Callable[[str], object] | None = None) -> None:
        super().__init__(logging.INFO if step else logging.WARNING)
        self._warn, self._step = warn, step

    def emit(self, record: logging.LogRecord) -> None:
        if self._step and record.levelno < logging.WARNING:
            self._step(record.getMessage())
        else:
            self._warn(f"warning: {record.getMessage()}")


@contextmanager
def progress() -> Iterator[None]:
    """Show warnings on stderr and, if that is a terminal, the step under way."""
    if not sys.stderr.isatty():
        with _logging_to(_Notices(lambda text: click.echo(text, err=True))):
            yield
        return
    console = Console(stderr=True, markup=False)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True) as display:
        task = display.add_task("Proving the definitions")
        with _logging_to(_Notices(console.print, lambda text: display.update(task, description=text, refresh=True))):
            yield


@contextmanager
def _logging_to(handler: logging.Handler) -> Iterator[None]:
    log = logging.getLogger("featurestore")
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
