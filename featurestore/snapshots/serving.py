"""Features for a caller's own rows, through the same definitions as a build."""

import datetime as dt
from typing import Any

from featurestore.compiler.shapes import name_clash
from featurestore.compiler.workspace import Workspace
from featurestore.definitions.catalog import AS_OF
from featurestore.definitions.headers import FeatureHeader
from featurestore.engine.checks import Checks
from featurestore.engine.compiled import CompiledFeature
from featurestore.engine.features import FeatureRunner
from featurestore.engine.requests import requested_rows, with_values
from featurestore.engine.sources import Sources
from featurestore.engine.tables import for_users, side_by_side
from featurestore.errors import Error


def features_for(workspace: Workspace, frame: Any, names: list[str], history_through: dt.date | None) -> Any:
    compiler, needed = workspace.compiler, {AS_OF: "every feature"}
    if not names:
        raise Error('Name at least one feature, as in `get_features(frame, ["customer_history"])`.')
    for name in names:
        header = compiler.named(name, "feature").header
        assert isinstance(header, FeatureHeader)
        needed = dict.fromkeys(header.spine, f"`{name}`") | needed
    rows = requested_rows(workspace.database, frame, needed)
    features = [compiler.accepted(compiler.compile(name, rows.schema), CompiledFeature) for name in names]
    for feature in features:
        workspace.require_data(feature)
    if clash := name_clash((), "", features):
        raise Error(f"{clash[1]} Rename one of the two.")
    values = FeatureRunner(rows, Checks(Sources(workspace.database), history_through)).values(features)
    return with_values(frame, side_by_side([for_users(v, f.values) for v, f in zip(values, features, strict=True)]))
