"""Between Arrow and NumPy, through their buffers. Arrow's own conversions load pandas, which takes most of a second."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featurestore.definitions.durations import DAY

Array = NDArray[Any]
Mask = NDArray[np.bool_]


def whole(column: pa.ChunkedArray | pa.Array) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays(column.chunks or [pa.nulls(0, column.type)])


def values_of(column: pa.ChunkedArray | pa.Array) -> Array:
    """Numbers, booleans or times as they are stored. A NULL has any value. A decimal is its two 64-bit halves."""
    if isinstance(column, pa.ChunkedArray) and column.num_chunks > 1:
        # NumPy asks for huge pages, which makes this several times quicker than Arrow's own concatenation.
        return np.concatenate([values_of(chunk) for chunk in column.chunks])
    array = whole(column)
    type, data = array.type, array.buffers()[-1] or b""
    if pa.types.is_null(type):
        return np.zeros(len(array), np.int64)
    if pa.types.is_boolean(type):
        return _bits(data, array)
    if pa.types.is_decimal(type):
        return np.frombuffer(data, np.int64, 2 * len(array), 16 * array.offset).reshape(-1, 2)
    kind = "f" if pa.types.is_floating(type) else "u" if pa.types.is_unsigned_integer(type) else "i"
    return np.frombuffer(data, f"{kind}{type.byte_width}", len(array), type.byte_width * array.offset)


def take(column: pa.ChunkedArray, rows: Array) -> pa.Array | pa.ChunkedArray:
    """The values at these rows, and NULL for -1."""
    type, found = column.type, rows >= 0
    if not len(column) or not (pa.types.is_integer(type) or pa.types.is_floating(type) or pa.types.is_timestamp(type)):
        return column.take(to_arrow(rows, found))
    if (valid := validity_of(column)) is not None:
        found &= valid.take(rows)
    return to_arrow(values_of(column).take(rows), found, type)


def validity_of(column: pa.ChunkedArray | pa.Array) -> Mask | None:
    """None if there is no NULL."""
    if column.null_count in (0, len(column)):
        return np.zeros(len(column), np.bool_) if column.null_count else None
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    return np.concatenate([_bits(c.buffers()[0], c) if c.null_count else np.ones(len(c), np.bool_) for c in chunks])


def _bits(buffer: Any, array: pa.Array) -> Mask:
    bits = np.unpackbits(np.frombuffer(buffer, np.uint8), count=array.offset + len(array), bitorder="little")
    return bits[array.offset :].view(np.bool_)


def micros(times: pa.ChunkedArray | pa.Array) -> NDArray[np.int64]:
    """Finite dates or timestamps as microseconds since 1970, and whole numbers as they are."""
    values = values_of(times).astype(np.int64, copy=False)
    return values * DAY if pa.types.is_date32(times.type) else values


def in_order(times: NDArray[np.int64]) -> tuple[NDArray[np.int64] | None, NDArray[np.int64]]:
    """The rows in order of time, or None if that is how they are, and their times. Ties keep their order."""
    if (times[1:] >= times[:-1]).all():
        return None, times
    # Sorting numbers is several times quicker than sorting rows by them, so each row's number rides in the low bits.
    least, row_bits = int(times.min()), len(times).bit_length()
    dropped = max((int(times.max()) - least).bit_length() + row_bits - 64, 0)
    packed = (times - least).view(np.uint64)
    packed >>= dropped
    packed <<= row_bits
    packed |= np.arange(len(times), dtype=np.uint64)
    packed.sort()
    packed &= (1 << row_bits) - 1
    order = packed.view(np.int64)
    times = times.take(order)
    if dropped and not (times[1:] >= times[:-1]).all():
        finer = np.argsort(times, kind="stable")
        order, times = order.take(finer), times.take(finer)
    return order, times


def to_arrow(values: Array, valid: Mask | None = None, type: pa.DataType | None = None) -> pa.Array:
    type = type or pa.from_numpy_dtype(values.dtype)
    data = np.packbits(values, bitorder="little") if values.dtype == np.bool_ else np.ascontiguousarray(values)
    bitmap = None if valid is None or valid.all() else pa.py_buffer(np.packbits(valid, bitorder="little"))
    return pa.Array.from_buffers(type, len(values), [bitmap, pa.py_buffer(data)])
