"""A run's files: its predictions, and its model, which is saved with skops so that loading it runs no code."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import sklearn
from sklearn.exceptions import InconsistentVersionWarning
lazy import skops.io

from featurestore.errors import Error, listed
from featurestore.evaluation.cohort import floats
from featurestore.evaluation.fitting import Model
from featurestore.evaluation.records import Run
from featurestore.metrics.arguments import Floats
from featurestore.snapshots.snapshot import Snapshot
from featurestore.storage.digests import file_digest
from featurestore.storage.files import StateFolder, flush_to_disk

PREDICTION = "prediction"
_MODEL, _PREDICTIONS = "model.skops", "predictions.parquet"
_ROWS_TRIED = 10_000
_TRUSTED = ("sklearn.", "numpy.dtype", "featurestore.evaluation.encoders.")


def stamped(rows: pa.Table, predictions: Floats, run: Run) -> pa.Table:
    """The rows, each with its prediction and where that came from."""
    added = {
        PREDICTION: pa.array(predictions, from_pandas=True),
        "model_version": pa.repeat(run.model.version, len(predictions)),
        "snapshot_id": pa.repeat(run.snapshot_id, len(predictions)),
    }
    rows = rows.drop_columns([name for name in added if name in rows.column_names])
    return pa.Table.from_arrays([*rows.columns, *added.values()], [*rows.column_names, *added])


def save(folder: Path, run: Run, predictions: pa.Table, model: Model | None) -> None:
    """Fills in the hashes of the run's files."""
    pq.write_table(predictions, folder / _PREDICTIONS)
    if model:
        try:
            (folder / _MODEL).write_bytes(skops.io.dumps(model.estimator))
        except (skops.io.exceptions.UnsupportedTypeException, TypeError, AttributeError) as error:
            run.model.unreleasable = f"skops cannot save it: {error}"
    for path in folder.iterdir():
        flush_to_disk(path)
        run.files[path.name] = file_digest(path)


def damaged_files(state: StateFolder, run: Run) -> list[Path]:
    files = {state.runs / run.folder / name: hash for name, hash in run.files.items()}
    return [path for path, hash in files.items() if not path.is_file() or file_digest(path) != hash]


def _sound(state: StateFolder, run: Run, name: str) -> Path:
    if (path := state.runs / run.folder / name) in damaged_files(state, run):
        raise Error(f"{path}, of run {run.number}, is missing or damaged. Restore it, or evaluate again.")
    return path


def load_predictions(state: StateFolder, run: Run) -> pa.Table:
    """A row for each of the reported split's, in the snapshot's order."""
    return pq.ParquetFile(_sound(state, run, _PREDICTIONS)).read()


def predicted(state: StateFolder, run: Run) -> Floats:
    return floats(load_predictions(state, run)[PREDICTION])


def load_model(state: StateFolder, run: Run, also_trusted: Sequence[str]) -> Model:
    path = _sound(state, run, _MODEL)
    types = skops.io.get_untrusted_types(file=path)
    if strange := [name for name in types if not name.startswith(_TRUSTED) and name not in also_trusted]:
        cure = "If you trust them, list them under [models] in featurestore.toml, as `trusted = [...]`."
        raise Error(f"The model of run {run.number} needs the types {listed(strange)}. {cure}")
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        model = Model(skops.io.load(path, trusted=types), run.model.encodings, run.model.name)
    if run.model.scikit_learn != sklearn.__version__ and not _predicts_as_it_did(state, run, model):
        raise Error(
            f"The model of run {run.number} was fitted with scikit-learn {run.model.scikit_learn}, and does not "
            f"predict the same with {sklearn.__version__}. Evaluate and promote it again."
        )
    return model


def _predicts_as_it_did(state: StateFolder, run: Run, model: Model) -> bool:
    """scikit-learn does not promise that a model means the same in another version, so this one is tried."""
    rows = Snapshot.open(state.snapshots / run.snapshot_id).to_arrow(run.split).slice(0, _ROWS_TRIED)
    try:
        return np.allclose(model.predict(rows), predicted(state, run)[:_ROWS_TRIED], equal_nan=True)
    except AttributeError, TypeError, Error:
        return False
