"""Spelling a query's names out does not change its rows."""

import duckdb
import pytest

from featurestore.definitions.binding import bind_names
from featurestore.definitions.sql import DIALECT, to_sql

TABLES = {"ref.a": ["k", "v", "t", "xs", "st"], "ref.b": ["k", "v", "t", "w"]}
QUERIES = """
select * from ref.a join ref.b using (k)
select k, a.v, b.v as u from ref.a right join ref.b using (k)
select k, t from ref.a full join ref.b using (k, t)
select * from ref.a natural left join ref.b
select * exclude (b.v, xs) replace (w * 2 as w) from ref.a join ref.b using (k, t)
select * rename (v as value) from ref.b
select k, t, w from ref.a asof left join ref.b using (k, t)
with j as (select * from ref.a join ref.b on a.k = b.k) select k, v, v_1 from j
select v + 1 as k, k * 2 as twice, twice + 1 as more from ref.a where more > 3
select v + 1 as u, u * 2 as x, (select count(*) from ref.b as a where a.v < u) as n from ref.a
select k, sum(v) as v from ref.a group by k having v > 10
select k % 2 as parity, count(*) as n from ref.a group by parity order by n, parity limit 1
select 1 as one, k, max(v) from ref.a group by all
select k, v * -1 as v from ref.b order by v limit 2
select distinct on (k) k, v as t from ref.b order by k, t desc
select k, row_number() over w as n from ref.b window w as (partition by k order by v) qualify n = 1
select sum(v) over (w rows 1 preceding) as s, lag(w ignore nulls) over w as l from ref.b window w as (order by v)
from ref.a join ref.b using (k) select k, w where w > 0
select x, y from ref.b as p(x, y)
with c(x) as (select k, v from ref.a) select x, v from c as d
with a as (select v from ref.b), b as (with a as (select v + 1 as v from a) select * from a) select * from b
select a.k, m from ref.a, (select max(v) as m from ref.b where b.k = a.k)
select a.k, b.w, c.v from ref.a left join (ref.b join ref.a as c on c.t = b.t) on b.k = a.k
select k from ref.a semi join ref.b using (k)
select k, x from ref.a, unnest(xs) as u(x)
select range as n from range(3)
select st.p, a.st.p as q, t.year() as y, a.t.month() as m from ref.a
select [v + k for v in xs if v > 1] as l, list_transform(xs, lambda v: v + k) as m from ref.a
select coalesce(v, k).abs() as a, xs.list_transform(lambda v: v.abs() + k).list_max() as b from ref.a
select [v.abs() for v in xs if v > k].len() as n, [xs for xs in xs].len() as m, {p: st.p}.to_json() as j from ref.a
select k, string_agg(distinct v::text, '|' order by v::text) as vs, regr_count(distinct v, w) as c from ref.b group by k
select date(t) as d from ref.b order by v fetch first 2 rows only
select k, max(columns('^[vw]$')) as 'top_\\0' from ref.b group by all
with m as (select k, max(columns(* exclude (k, t))) from ref.b group by k) select k, v - w as gap from m
select list(v order by v)[-1] as last, percentile_cont(0.5) within group (order by v) as middle from ref.b
select k from ref.a union all by name select v as u, k from ref.b order by k, u limit 4
(select k from ref.a) except (select k from ref.b) order by all
select * from ref.b pivot (sum(v) as s, count(*) as n for k in (1, 3 as three) group by t)
select * from (pivot (select k, v, t from ref.b) on t in ('2024-01-02') using max(v))
select * from (select k, v::double as v from ref.b) pivot (count(*) for v in (5, 6.0))
select k not in [v, 2] as x, k in [] as y, v in [10, null] as z, extract(dow from t) as d from ref.a
select v is not null = true as x, not k between 1 and 2 as y, 7 // 2 * -v as z, "K" as upper from ref.a
""".strip().splitlines()


@pytest.fixture(scope="module")
def database():
    with duckdb.connect() as connection:
        connection.execute("""
            create schema ref;
            create table ref.a as from (values (1, 10, date '2024-01-02', [1, 2], {p: 1}),
                (1, 20, date '2024-01-05', [], {p: 2}), (2, null, date '2024-01-01', [3], null)) as t(k, v, t, xs, st);
            create table ref.b as from (values (1, 5, date '2024-01-02', 7), (1, 6, date '2024-01-03', null),
                (3, 12, date '2024-01-01', 9)) as t(k, v, t, w);
        """)
        yield connection


@pytest.mark.parametrize("sql", QUERIES)
def test_same_rows(database, sql):
    bound = to_sql(bind_names(DIALECT.parse(sql)[0], TABLES, database.sql(sql).columns))
    written, spelt_out = (sorted(database.execute(query).fetchall(), key=repr) for query in (sql, bound))
    assert written
    assert spelt_out == written
