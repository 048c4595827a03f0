"""Types come from whole columns, and what is ambiguous stops with its cause."""

import datetime as dt
import gzip
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from featurestore import Error
from tests.support import project, write


def read(root, content, options="", name="data.csv", call='seed("data"'):
    files = {
        f"seeds/{name}": content,
        "data": f"{{{{ source(static=True) }}}} from {{{{ {call}{options}) }}}}",
        "rows": "{{ dataset() }} select date '2024-01-01' as as_of, * from {{ ref(\"data\") }}",
    }
    return project(root, files).build().to_arrow().drop_columns(["as_of", "split"]).to_pydict()


def parquet(**columns):
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


def utc(*parts):
    return dt.datetime(*parts, tzinfo=dt.UTC)


@pytest.mark.parametrize(
    ("texts", "options", "values"),
    [
        (["1", " 2 ", "NA"], "", [1, 2, None]),
        (["007", "12"], "", ["007", "12"]),
        (["1234", "12E3"], "", ["1234", "12E3"]),
        (["1.5e-3", "2"], "", [0.0015, 2.0]),
        (["123456789012345678901"], "", ["123456789012345678901"]),
        (["NA", "ZA"], "", ["NA", "ZA"]),
        (["NA", "ZA"], ', nullstr="NA"', ["ZA", None]),
        (["no", "yes"], "", ["no", "yes"]),
        (["False", "TRUE"], "", [False, True]),
        (["01/02/2024", "13/02/2024"], "", [dt.date(2024, 2, 1), dt.date(2024, 2, 13)]),
        (["1/2/2024 8:26", "2/13/2024 8:26"], "", [dt.datetime(2024, 1, 2, 8, 26), dt.datetime(2024, 2, 13, 8, 26)]),
        (["01/02/2024"], ', dateformat="%m/%d/%Y"', [dt.date(2024, 1, 2)]),
        (["31-Dec-2024"], "", [dt.date(2024, 12, 31)]),
        (["2024-12-31T10:00+02:00", "2024-12-31 11:00:00Z"], "", [utc(2024, 12, 31, 8), utc(2024, 12, 31, 11)]),
        (["2024-12-31T10:00:00+02:00"], ', types={"x": "timestamp"}', [dt.datetime(2024, 12, 31, 8)]),
        (["2024-01-01 23:59:59.9999999"], "", [dt.datetime(2024, 1, 1, 23, 59, 59, 999999)]),
        (["7"], ', types={"X": "varchar"}', ["7"]),
    ],
)
def test_a_columns_type(tmp_path, texts, options, values):
    found = read(tmp_path, "x\n" + "\n".join(texts), options)["x"]
    assert [(value, type(value)) for value in found] == [(value, type(value)) for value in values]


def test_the_last_row_counts_towards_the_type(tmp_path):
    table = read(tmp_path, "a,b,c\n" + "1,1,2024-01-01\n" * 30_000 + "1.6,007,2024-01-01 10:00\n")
    assert (table["a"][-1], table["b"][-1], table["c"][-1]) == (1.6, "007", dt.datetime(2024, 1, 1, 10))


def test_one_column_settles_the_order_of_day_and_month_for_the_file(tmp_path):
    assert read(tmp_path, "a,b\n01/02/2024,01/31/2024\n")["a"] == [dt.date(2024, 1, 2)]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("data.csv", "k;V\r\né;1\r\n".encode("utf-8-sig"), ""),
        ("data.tsv", " k \tV\né\t1\n".encode(), ""),
        ("data.csv", "k,V\né,1\n".encode("utf-16"), ', encoding="utf-16"'),
        ("data.csv.gz", gzip.compress("k,V\né,1\n".encode()), ""),
        ("data.parquet", parquet(k=["é"], V=[1]), ""),
        ("data.parquet.gz", gzip.compress(parquet(k=["é"], V=[1])), ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_form_gives_the_same_table(tmp_path, name, content, options):
    assert read(tmp_path, content, options, name) == {"k": ["é"], "V": [1]}


@pytest.mark.parametrize("content", ["n, k\n1.5, a\n, b\n", "n;k\n1,5;a\n;\n;b\n", "n,k\n1.5,a\n,\n#DIV/0!,b\n"])
def test_as_spreadsheets_and_people_save_it(tmp_path, content):
    assert read(tmp_path, content) == {"n": [1.5, None], "k": ["a", "b"]}


def test_a_glob_is_numbered_in_the_order_of_its_files(tmp_path):
    write(tmp_path, {"seeds/a.csv": "x\n9\n8\n"})
    table = read(tmp_path, "x\n7\n", ', row_number="id"', "b.csv", 'file("seeds/*.csv"')
    assert dict(zip(table["id"], table["x"], strict=True)) == {1: 9, 2: 8, 3: 7}


def test_nanoseconds_do_not_round_into_the_next_day(tmp_path):
    stamps = pa.array([86_400 * 10**9 - 1, -1], pa.timestamp("ns"))
    assert [stamp.day for stamp in read(tmp_path, parquet(t=stamps), name="data.parquet")["t"]] == [31, 1]


@pytest.mark.parametrize(
    ("name", "content", "options", "words"),
    [
        ("data.csv", "x\n01/02/2024\n", "", "dateformat"),
        ("data.csv", "a,b\n1,2\n3,4,5\n", "", "line 3"),
        ("data.csv", "a,b\n1,2\n3\n", "", "line 3"),
        ("data.csv", "a,A\n1,2\n", "", "two columns"),
        ("data.csv", "", "", "no header"),
        ("data.csv", "a;b\n1,234;1\n12;2\n", "", "decimals or thousands"),
        ("data.csv", "x\né\n".encode("cp1252"), "", "encoding="),
        ("data.csv", "x\n1\n", ', encoding="klingon"', "not an encoding"),
        ("data.csv", "x\n1.6\n", ', types={"x": "int"}', "1.6"),
        ("data.csv", "x\n1\n", ', types={"x": "int) from y; --"}', "not a type"),
        ("data.csv", "x\n1\n", ', dateformat="%Q"', "%Q"),
        ("data.csv.gz", b"not gzip", "", "cannot be read"),
        ("data.parquet", b"not parquet", "", "cannot be read"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(tmp_path, name, content, options, words):
    with pytest.raises(Error, match=words):
        read(tmp_path, content, options, name)


def test_a_file_outside_the_project_needs_its_folder_listed(tmp_path):
    write(tmp_path, {"elsewhere/secret.csv": "x\n1\n"})
    with pytest.raises(Error, match="outside the project"):
        read(tmp_path / "it's mine", "", call='file("../elsewhere/secret.csv"')
    write(tmp_path / "it's mine", {"featurestore.toml": '[inputs]\nfolders = ["../elsewhere"]'})
    assert read(tmp_path / "it's mine", "", call='file("../elsewhere/secret.csv"') == {"x": [1]}
