"""Data frames as Arrow tables, and times at the one precision that the product works in."""

from collections.abc import Mapping
from typing import Any

lazy import pyarrow as pa

from featurestore.definitions.catalog import TIMESTAMP, TIMESTAMPTZ, fold
from featurestore.errors import Error, did_you_mean, listed

FRAME = "The frame"


def as_arrow(frame: Any, label: str) -> pa.Table:
    """From pandas, Polars, Arrow or a dict of columns."""
    try:
        if type(frame).__module__.startswith("pandas"):
            table = pa.Table.from_pandas(frame, preserve_index=False)
        else:
            table = pa.table(frame)
    except (pa.ArrowException, TypeError, ValueError) as error:
        cure = "Give a pandas, Polars or Arrow table whose columns each hold one type."
        raise Error(f"{label} cannot be read as a table: {error}. {cure}") from None
    names = [fold(name) for name in table.column_names]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise Error(f"{label} has two columns named `{repeated[0]}`, letter case aside. Rename one.")
    if not names:
        raise Error(f"{label} has no columns.")
    # A category's type would otherwise depend on the values that happen to be there.
    plain = [
        field.with_type(field.type.value_type) if pa.types.is_dictionary(field.type) else field
        for field in table.schema
    ]
    return table.cast(pa.schema(plain)).replace_schema_metadata(None)


def selected_columns(frame: Any, needed: Mapping[str, str], label: str) -> pa.Table:
    """`needed` has each column's folded name, and who needs it. The other columns can hold anything."""
    present = [str(name) for name in getattr(frame, "column_names", None) or getattr(frame, "columns", ())]
    wanted = [name for name in present if fold(name) in needed]
    table = as_arrow(frame[wanted] if wanted and hasattr(frame, "iloc") else frame, label)
    names = {fold(name): name for name in table.column_names}
    if absent := [name for name in needed if name not in names]:
        name, *others = absent
        if others:
            raise Error(f"{label} lacks the columns {listed(absent)}. It has {listed(present or names)}.")
        raise Error(
            f"{label} has no column `{name}`, which {needed[name]} needs. {did_you_mean(name, present or names)}"
        )
    return table.select([names[name] for name in needed]).rename_columns(list(needed))


def in_microseconds(value: str, type: str, round_up: bool = False) -> str:
    """SQL for a time of another precision. DuckDB's own cast rounds to the nearest, which can cross a cutoff."""
    if type in ("TIMESTAMP_S", "TIMESTAMP_MS"):
        return f"{value}::{TIMESTAMP}"
    if type not in ("TIMESTAMP_NS", "TIMESTAMPTZ_NS"):
        return value
    nanos = f"(epoch_ns({value}) + {999 * round_up})"
    micros = f"make_timestamp({nanos} // 1000 - ({nanos} % 1000 < 0)::bigint)"
    return f"{micros}::{TIMESTAMPTZ}" if "TZ" in type else micros
