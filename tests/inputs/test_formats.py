"""However it is saved, a table is the same table."""

import bz2
import datetime as dt
import gzip
import io
import json
import lzma
import random
import zipfile

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from featurestore import Error, Project
from featurestore.inputs.converting import Conversion
from tests.inputs.reading import parquet, read
from tests.support import project, write

TABLE = {
    "id": ["007", "012", "120"],
    "name": ["Müller, €", None, 'a "b"; c'],
    "amount": [1234.5, None, 0.25],
    "n": [1, 20000, 3],
    "day": [dt.date(2024, 12, 31), dt.date(2024, 2, 1), None],
    "at": [dt.datetime(2024, 1, 2, 3, 4, 5), dt.datetime(2024, 1, 2), None],
}
ROWS = list(zip(*TABLE.values(), strict=True))


def delimited(
    delimiter=",", null="", day="%Y-%m-%d", number=str, newline="\n", above=(), header=tuple(TABLE), gap=None
):
    def field(value):
        text = (
            number(value)
            if isinstance(value, int | float)
            else value.strftime(day)
            if type(value) is dt.date
            else value
        )
        text = null if value is None else str(text)
        return '"' + text.replace('"', '""') + '"' if delimiter in text or '"' in text else text

    lines = [delimiter.join(map(field, row)) for row in (header, *ROWS)]
    return newline.join([*above, *lines[:2], *[gap] * (gap is not None), *lines[2:], ""])


def european(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("data.csv", content)
    return buffer.getvalue()


def json_lines(sparse=False):
    rows = [{k: v for k, v in zip(TABLE, row, strict=True) if v is not None or not sparse} for row in ROWS]
    return "".join(json.dumps(row, default=str, ensure_ascii=False) + "\n" for row in rows)


CLEAN = delimited().encode()
FORMS = {
    "clean.csv": CLEAN,
    "tabs.tsv": delimited("\t").encode(),
    "semicolons.csv": delimited(";").encode(),
    "bars.txt": delimited("|").encode(),
    "european.csv": delimited(";", day="%d.%m.%Y", number=european).encode(),
    "quoted decimal commas.csv": delimited(number=european).encode(),
    "thousands.csv": delimited(day="%m/%d/%Y", number="{:,}".format).encode(),
    "spaces in numbers.csv": delimited(";", number=lambda n: european(n).replace(".", "\u00a0")).encode(),
    "months by name.csv": delimited(day="%d-%b-%Y").encode(),
    "crlf.csv": delimited(newline="\r\n").encode(),
    "cr.csv": delimited(newline="\r").encode(),
    "mixed line endings.csv": CLEAN.replace(b"\n", b"\r\n", 2),
    **{f"{name}.csv": delimited().encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    "title.csv": delimited(above=["Invoices, by day", ""]).encode(),
    "padded title.csv": delimited(";", above=["Invoices;;;;;", "Exported;2024-01-01;;;;", ";;;;;"]).encode(),
    "sep.csv": delimited(";", above=["sep=;"], newline="\r\n").encode("utf-8-sig"),
    **{f"gap {place}.csv": delimited(gap=gap).encode() for place, gap in enumerate(["", ",,,,,", "   "])},
    "header.csv": delimited(header=[" ID", "Name ", "AMOUNT", "n\u00a0", " Day ", "at"]).encode(),
    **{f"null {place}.csv": delimited(null=null).encode() for place, null in enumerate(["NA", "NULL", "#N/A", r"\N"])},
    "packed.csv.gz": gzip.compress(CLEAN),
    "packed.CSV.bz2": bz2.compress(CLEAN),
    "packed.csv.xz": lzma.compress(CLEAN),
    "packed.csv.zst": pa.compress(CLEAN, "zstd", asbytes=True),
    "packed.csv.zip": zipped(CLEAN),
    "book.xlsx": workbook(data=[list(TABLE), *ROWS]),
    "titled.xlsx": workbook(data=[["Invoices"], [], list(TABLE), ROWS[0], [], *ROWS[1:]]),
    "lines.jsonl": json_lines().encode(),
    "sparse.ndjson.gz": gzip.compress(json_lines(sparse=True).encode("utf-16")),
    "columns.parquet": parquet(**TABLE),
    "columns.parquet.gz": gzip.compress(parquet(**{f" {name}": values for name, values in TABLE.items()})),
}


def typed(table):
    return {name.lower(): [(value, type(value)) for value in values] for name, values in table.items()}


@pytest.mark.parametrize("name", FORMS)
def test_each_file_gives_the_same_table(tmp_path, name):
    assert typed(read(tmp_path, FORMS[name], name=f"data.{name.partition('.')[2]}")) == typed(TABLE)


@pytest.mark.parametrize("frame", [pa.table, pl.DataFrame, pd.DataFrame])
def test_each_frame_gives_the_same_table(tmp_path, frame):
    assert typed(read(tmp_path, None, seeds={"data": frame(TABLE)})) == typed(TABLE)


@pytest.mark.parametrize(
    ("suffix", "content"), [("csv", "v\n1\n"), ("parquet", parquet(v=[1]))], ids=["csv", "parquet"]
)
@pytest.mark.parametrize("pattern", ["seeds/t", "seeds/t/*/*/*"])
def test_partitions_become_columns(tmp_path, suffix, content, pattern):
    folders = ["day=2024-01-01/shop=007", "day=2024-01-02/shop=__HIVE_DEFAULT_PARTITION__"]
    write(tmp_path, {f"seeds/t/{folder}/{name}": content for folder in folders for name in (f"a.{suffix}", "._a.csv")})
    table = read(tmp_path, None, call=f'file("{pattern}"')
    assert table == {"v": [1, 1], "day": [dt.date(2024, 1, 1), dt.date(2024, 1, 2)], "shop": ["007", None]}


def test_one_of_several_sheets_is_named(tmp_path):
    content = workbook(notes=[["Read me"]], data=[["x"], [1]])
    with pytest.raises(Error, match='sheet="notes"'):
        read(tmp_path, content, name="data.xlsx")
    assert read(tmp_path, content, ', sheet="data"', "data.xlsx") == {"x": [1]}


def test_an_accent_far_down_a_file_tells_its_encoding(tmp_path):
    assert (
        read(tmp_path, ("x\n" + "a" * 99 + "\n").encode() + (b"a" * 99 + b"\n") * 30_000 + b"\x80 \xe9\n")["x"][-1]
        == "€ é"
    )


def test_a_ragged_row_in_one_of_many_files_is_placed(tmp_path):
    write(tmp_path, {"seeds/a.csv": "x,y\n1,2\n", "seeds/b.csv": "x,y\n1,2\n3,4\n5\n"})
    with pytest.raises(Error, match=r"in b\.csv, at line 4"):
        read(tmp_path, None, call='file("seeds/*.csv"')


@pytest.mark.parametrize("seed", range(4))
def test_numbers_survive_any_custom(tmp_path, seed):
    chance = random.Random(seed)
    numbers = sorted(
        round(chance.uniform(-1, 1) * 10 ** chance.randrange(10), chance.randrange(4)) for _ in range(1500)
    )
    marks = [",.", ".,", " ,", "'."][seed]
    texts = [f"{number:,}".translate(str.maketrans(",.", marks)) for number in numbers]
    assert read(tmp_path, "x\ty\n" + "".join(f"{text}\t1\n" for text in texts))["x"] == numbers


def test_a_text_file_is_parsed_once(tmp_path, monkeypatch):
    read(tmp_path, CLEAN)
    monkeypatch.delattr(Conversion, "write")
    assert Project(tmp_path).build(full_refresh=True).to_arrow()["n"].to_pylist() == TABLE["n"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_definitions_and_settings_saved_on_windows(tmp_path, encoding):
    files = {
        "featurestore.toml": '[vars]\ncity = "Zürich"\n',
        "rows": "-- Café\n{{ dataset() }}\nselect date '2024-01-01' as as_of, '€ {{ var(\"city\") }}' as x\n",
    }
    write(tmp_path, {name: text.replace("\n", "\r\n").encode(encoding) for name, text in files.items()})
    assert Project(tmp_path).build().to_arrow()["x"].to_pylist() == ["€ Zürich"]


def test_rows_are_numbered_in_the_order_of_a_long_file(tmp_path):
    lines = "".join(f"{number},{'some words ' * 9}\n" for number in range(1, 400_001))
    source = '{{ source(static=True) }} from {{ seed("long", row_number="place") }}'
    misplaced = "{{ dataset() }} select date '2024-01-01' as as_of from {{ ref('long') }} where place <> n"
    assert not len(project(tmp_path, {"seeds/long.csv": f"n,text\n{lines}", "long": source, "d": misplaced}).build())
