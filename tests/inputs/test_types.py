"""Types come from whole columns, and what is ambiguous stops with its cause."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pytest

from featurestore import Error
from tests.inputs.reading import parquet, read, utc
from tests.support import project, write


@pytest.mark.parametrize(
    ("texts", "options", "values"),
    [
        (["1", " 2 ", "NA"], "", [1, 2, None]),
        (["007", "12"], "", ["007", "12"]),
        (["1234", "12E3"], "", ["1234", "12E3"]),
        (["1.5", "12.E3"], "", ["1.5", "12.E3"]),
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
        (['"1,234.5"', "7"], "", [7.0, 1234.5]),
        (['"1.234,5"', '"0,5"'], "", [0.5, 1234.5]),
        (["1.234", "2"], "", [1.234, 2.0]),
        (["1.234", "2"], ', decimal=","', [2, 1234]),
        (["1 234", "1'234'567"], "", [1234, 1234567]),
        (['"1.234,56"'], ', types={"x": "decimal(9, 2)"}', [Decimal("1234.56")]),
        (["007"], ', types={"x": "int"}', [7]),
        (["1_000", "0x1F"], "", ["0x1F", "1_000"]),
        (["NULL", "Lyon"], "", ["Lyon", None]),
        (["NULL", "Lyon"], ', types={"x": "varchar"}', ["Lyon", "NULL"]),
        (["C536379", "536365", "536366"], "", ["536365", "536366", "C536379"]),
        (["31/12/24"], ', dateformat="%d/%m/%y"', [dt.date(2024, 12, 31)]),
        (["31.12.2024 10:00:00 +02:00"], "", [utc(2024, 12, 31, 8)]),
        (["31.12.2024 23:59:59.9999999"], "", [dt.datetime(2024, 12, 31, 23, 59, 59, 999999)]),
        (["2024-12-31 10:00 UTC"], "", [utc(2024, 12, 31, 10)]),
        (["2024/12/31 10:00 PM"], "", [dt.datetime(2024, 12, 31, 22)]),
        (["7"], ', types={"X": "varchar"}', ["7"]),
    ],
)
def test_a_columns_type(tmp_path, texts, options, values):
    found = read(tmp_path, "x\n" + "\n".join(texts), options)["x"]
    assert [(value, type(value)) for value in found] == [(value, type(value)) for value in values]


def test_the_last_row_counts_towards_the_type(tmp_path):
    table = read(tmp_path, "a,b,c\n" + "1,1,2024-01-01\n" * 30_000 + "1.6,007,2024-01-01 10:00\n")
    assert (table["a"][-1], table["b"][-1], table["c"][-1]) == (1.6, "007", dt.datetime(2024, 1, 1, 10))


@pytest.mark.parametrize(
    ("last", "wanted"),
    [
        ("01/13/2024;1,5;NULL;2024-02-01", [dt.date(2024, 1, 2), 1234, "a", None]),
        ("13/01/2024;1.5;a;", [dt.date(2024, 2, 1), 1.234, "a", None]),
    ],
)
def test_the_last_row_settles_what_the_others_leave_open(tmp_path, last, wanted):
    table = read(tmp_path, "d;n;t;e\n" + "01/02/2024;1.234;a;\n" * 3000 + last)
    assert wanted in [list(row) for row in zip(*table.values(), strict=True)]
    assert ("NULL" in last) == (None in table["t"]) == (dt.date(2024, 2, 1) in table["e"])


def test_a_doubtful_column_stops_nothing_unless_it_is_read_as_it_is(tmp_path):
    source = "{{ source(static=True) }} select k, replace(price, '$', '')::int as price from {{ seed('data') }}"
    assert project(tmp_path, {"seeds/data.csv": "k,price\na,$5\n", "data": source}).lint().verdicts == {
        "data": "proved"
    }


@pytest.mark.parametrize(("inclusive", "microsecond"), [(True, 1), (False, 0)])
def test_nanoseconds_in_text_never_make_a_row_known_early(tmp_path, inclusive, microsecond):
    files = {
        "seeds/data.csv": "t\n2024-01-01 10:00:00.000000400\n",
        "data": f"{{{{ source(event_time='t', facts=[], inclusive={inclusive}) }}}} from {{{{ seed('data') }}}}",
        "rows": "{{ dataset() }} select t as as_of from {{ ref('data') }}",
    }
    assert project(tmp_path, files).build().to_arrow()["as_of"][0].as_py().microsecond == microsecond


def test_a_declared_timestamp_converts_the_offset_of_stored_text(tmp_path):
    content = parquet(t=["2024-01-01 10:00:00+02:00"])
    assert read(tmp_path, content, ', types={"t": "timestamp"}', "data.parquet") == {"t": [dt.datetime(2024, 1, 1, 8)]}


@pytest.mark.parametrize(
    "feature",
    [
        "{{ feature(entity='k') }} select s.k, as_of, count(t) as n from {{ spine() }} s left join {{ ref('past') }} p "
        "on p.k = s.k and t < as_of group by all",
        "{{ feature(entity='k') }} with p as (from {{ ref('past') }}) select k, as_of, count(t) as n "
        "from {{ spine() }} join p using (k) where t < as_of group by all",
        "{{ feature(entity='k', event_time='t', known_at='t') }} select k, t, 1 as n from {{ ref('past') }}",
    ],
)
def test_keys_of_different_types_get_a_message(tmp_path, feature):
    files = {
        "seeds/past.csv": "k,t\n007,2024-01-01\n",
        "past": "{{ source(event_time='t', facts=['k']) }} from {{ seed('past') }}",
        "count": feature,
    }
    with pytest.raises(Error, match=r"keys have different types.*VARCHAR"):
        project(tmp_path, files).get_features({"k": [7], "as_of": [dt.date(2024, 2, 1)]}, "count")


def test_one_column_settles_the_order_of_day_and_month_for_the_file(tmp_path):
    assert read(tmp_path, "a,b\n01/02/2024,01/31/2024\n")["a"] == [dt.date(2024, 1, 2)]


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
        ("data.csv", "x\né\n".encode("cp1252"), ', encoding="utf-8"', "encoding="),
        ("data.csv", "a;b\n1.234;1\n12;2\n", "", 'decimal=","'),
        ("data.csv", "a,b\n13/01/2024,01/13/2024\n", "", "`a` puts the day first, and `b` the month"),
        ("data.csv", "x\n31/12/24\n", "", "century"),
        ("data.csv", "x\n1.5\n2.5\nunknown\n", "", "mostly numbers, but it has `unknown`"),
        ("data.csv", "x\n$5\n$6\n", "", r"it has `\$5`"),
        ("data.csv", "c,n\nNA,NA\nZA,1\n", "", "NA among codes"),
        ("data.csv", "Title\n\na,b\n1,2\n3,4\n5,6,7\n", "", "line 6"),
        ("data.csv", 'a,b\n1,"open\n2,x\n', "", "line 2"),
        ("data.csv", "x\n1,5\n2,5\n", "", "line 2"),
        ("data.jsonl", '{"a": 1}\n{"a": \n{"a": 3}\n', "", "one JSON object"),
        ("data.xlsx", b"not a workbook", "", "as a workbook"),
        ("data.csv.zip", b"not an archive", "", "cannot be unpacked"),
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
