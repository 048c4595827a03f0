"""Read one input through a build."""

import datetime as dt
import io

import pyarrow as pa
import pyarrow.parquet as pq

from tests.support import project


def read(root, content, options="", name="data.csv", call='seed("data"', **arguments):
    files = {
        "data": f"{{{{ source(static=True) }}}} from {{{{ {call}{options}) }}}}",
        "rows": "{{ dataset() }} select date '2024-01-01' as as_of, * from {{ ref(\"data\") }}",
    }
    files |= {} if content is None else {f"seeds/{name}": content}
    return project(root, files, **arguments).build().to_arrow().drop_columns(["as_of", "split"]).to_pydict()


def parquet(**columns):
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


def utc(*parts):
    return dt.datetime(*parts, tzinfo=dt.UTC)
