"""Number the entities of the spine, and find each history row's."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featurestore.storage.arrays import to_arrow, validity_of, values_of, whole
from featurestore.sweep.kernels import Ints

_SPARSEST = 4


class Entities:
    """Codes run from 0 up to `count`. A history row whose code is outside that range belongs to no spine row."""

    def __init__(self, keys: Sequence[pa.ChunkedArray], nulls_match: Sequence[bool], rows: int) -> None:
        self.count, self.codes = 1, np.zeros(rows, np.int64)
        self._steps: list[tuple[_Numbering, _Numbering | None]] = []
        for key, match in zip(keys, nulls_match, strict=True):
            own = _Numbering(whole(key), match)
            # Numbering the pairs afresh keeps the codes from growing with each column of the key.
            pairs = _Numbering(to_arrow(self.codes * own.count + own.codes), True) if self._steps else None
            self.count, self.codes = (pairs or own).count, (pairs or own).codes
            self._steps.append((own, pairs))

    def find(self, keys: Sequence[pa.ChunkedArray], rows: int) -> Ints:
        codes = np.zeros(rows, np.int64)
        for key, (own, pairs) in zip(keys, self._steps, strict=True):
            found = own.find(key)
            if pairs:
                known = (codes >= 0) & (found >= 0) & (found < own.count)
                found = pairs.find(to_arrow(np.where(known, codes * own.count + found, -1)))
                found[~known | (found >= pairs.count)] = -1
            elif len(self._steps) > 1:
                found[found >= own.count] = -1
            codes = found
        return codes


class _Numbering:
    """The last code is NULL's."""

    def __init__(self, key: pa.Array, nulls_match: bool) -> None:
        self._nulls_match, self._least, self._dictionary = nulls_match, 0, None
        if key.type == pa.int64() and key.null_count < len(key):
            least, most = pc.min_max(key).values()
            self._least, self.count = least.as_py(), most.as_py() - least.as_py() + 2
        if key.type != pa.int64() or key.null_count == len(key) or self.count > _SPARSEST * len(key) + 1000:
            encoded = pc.dictionary_encode(key)
            self._least, self._dictionary, self.count, key = (
                0,
                encoded.dictionary,
                len(encoded.dictionary) + 1,
                encoded.indices,
            )
        self.codes = self._with_nulls(np.subtract(values_of(key), self._least, dtype=np.int64), key, self.count - 1)

    def find(self, key: pa.ChunkedArray | pa.Array) -> Ints:
        if self._dictionary is None:
            codes = values_of(key) - self._least
            codes[codes == self.count - 1] = -1
        else:
            places = pc.index_in(key, value_set=self._dictionary)
            codes = self._with_nulls(values_of(places).astype(np.int64), places, -1)
        return self._with_nulls(codes, key, self.count - 1 if self._nulls_match else -1)

    @staticmethod
    def _with_nulls(codes: Ints, column: pa.ChunkedArray | pa.Array, code: int) -> Ints:
        if (valid := validity_of(column)) is not None:
            codes[~valid] = code
        return codes
