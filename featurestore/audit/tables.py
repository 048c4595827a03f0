"""Audit a training table that another tool made, against this project's features."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa

from featurestore.audit.auditing import Audit
from featurestore.audit.report import AuditReport
from featurestore.audit.sampling import Effort
from featurestore.compiler.workspace import Workspace
from featurestore.definitions.catalog import AS_OF, fold
from featurestore.definitions.headers import FeatureHeader
from featurestore.engine.compiled import CompiledFeature
from featurestore.engine.requests import requested_rows
from featurestore.errors import Error, did_you_mean


def audit_table(workspace: Workspace, source: Any, columns: Mapping[str, str], effort: Effort) -> AuditReport:
    """`columns` gives the project's name for a column of the table."""
    (table, label), compiler = workspace.read_table(source, "The table"), workspace.compiler
    table, spellings = _renamed(table, columns, label)
    headers = {
        name: file.header for name, file in compiler.definitions.items() if isinstance(file.header, FeatureHeader)
    }
    usable = {name: header for name, header in headers.items() if set(header.spine) <= set(spellings)}
    needed = {column: f"`{name}`" for name, header in usable.items() for column in header.spine}
    rows = requested_rows(workspace.database, table, needed | {AS_OF: "every feature"}, label)
    compiled = (compiler.compile(name, rows.schema).compiled for name in usable)
    given = {
        feature: names
        for feature in compiled
        if isinstance(feature, CompiledFeature)
        and (names := [name for name in feature.values.names if name in spellings])
    }
    if not given:
        cure = "Map its entity, time and value columns to the project's names, as in `--column cutoff=as_of`."
        raise Error(f"{label} has no column that a feature gives, beside that feature's entity. {cure}")
    audit = Audit(workspace, list(dict.fromkeys(c.name for feature in given for c in feature.lineage())), effort)
    for feature, names in given.items():
        workspace.require_data(feature)
        audit.compare(feature, rows, None, table.select(names))
        audit.clocks(feature)
    checked = {name for feature, names in given.items() for name in (*names, *feature.spine.names)}
    return replace(audit.report(), unchecked_columns=[own for name, own in spellings.items() if name not in checked])


def _renamed(table: pa.Table, columns: Mapping[str, str], label: str) -> tuple[pa.Table, dict[str, str]]:
    """The table with the project's names, and its own name for each."""
    mapping = {fold(theirs): fold(ours) for theirs, ours in columns.items()}
    for name in mapping.keys() - set(map(fold, table.column_names)):
        raise Error(f"{label} has no column `{name}`. {did_you_mean(name, table.column_names)}")
    names = [mapping.get(fold(name), fold(name)) for name in table.column_names]
    for name in (name for name in names if names.count(name) > 1):
        raise Error(f"Two columns of {label} would be `{name}`. Map one of them to another name.")
    return table.rename_columns(names), dict(zip(names, table.column_names, strict=True))
