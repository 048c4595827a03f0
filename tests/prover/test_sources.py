"""The rules for sources."""

import pytest

from tests.support import on_requests, project, world

SEEDS = {
    "seeds/bills.csv": "id,who,issued,due,terms,amount,paid,method,voided,status\n"
    "1,a,2024-01-01,2024-01-31,30,5,2024-02-01,card,2024-03-01,paid\n",
    "seeds/payments.csv": "bill,at,method\n1,2024-02-01,card\n",
    "seeds/lines.csv": "line,bill,units\n1,1,2\n",
}
BILLS, PAYMENTS, LINES = ('{{ seed("' + name + '") }}' for name in ("bills", "payments", "lines"))


def source(facts="", paid="", more="", key="id"):
    lists = [str(names.split()) for names in (facts, paid)]
    key = f'key="{key}", ' if key else ""
    return f'{{{{ source({key}event_time="issued", facts={lists[0]}, outcomes={{"paid": {lists[1]}{more}}}) }}}}\n'


CASES = [
    (None, source("who due", "late") + f"select *, paid - due as late from {BILLS} where who <> 'x'"),
    (
        None,
        source("owed", "late") + f"select *, issued + terms::int as owed, paid - issued - terms as late from {BILLS}",
    ),
    (
        None,
        source("amount", "share")
        + f"select * replace (amount::decimal as amount), (paid - due) / amount as share from {BILLS}",
    ),
    (None, source() + f"select distinct id, issued, paid from {BILLS}"),
    (None, source() + f"select id, issued, paid from {BILLS} union all select -id, paid, null from {BILLS}"),
    (None, source() + f"select id, issued, issued + 30 as paid from {BILLS}"),
    (
        None,
        source("", "method")
        + f'select id, issued, p."at" as paid, p.method from {BILLS} b left join {PAYMENTS} p on p.bill = id',
    ),
    (
        None,
        source("units", key="line")
        + f"select line, units, issued, paid from {LINES} l join {BILLS} b on b.id = l.bill",
    ),
    (
        None,
        source("", "next")
        + "select a.id, a.issued, b.issued as paid, b.amount as next "
        + f"from {BILLS} a left join {BILLS} b on b.id = a.id + 1",
    ),
    (
        "source-join",
        source("x") + f"select a.*, b.paid is null as x from {BILLS} a left join {BILLS} b on b.id = a.id",
    ),
    (
        "source-join",
        source("x") + f"select a.*, b.amount as x from {BILLS} a left join {BILLS} b on b.id = a.id + 1",
    ),
    (
        "source-join",
        source("", "", ', "next": ["x"]')
        + f"select a.*, b.issued as next, b.paid as x from {BILLS} a left join {BILLS} b on b.id = a.id + 1",
    ),
    ("source-not-row-wise", source() + f"select id, min(issued) as issued, max(paid) as paid from {BILLS} group by id"),
    ("source-not-row-wise", source() + f"select * from {BILLS} qualify row_number() over (partition by who) = 1"),
    ("source-not-row-wise", source() + f"select * from {BILLS} limit 5"),
    ("source-not-row-wise", source() + f"select distinct on (who) * from {BILLS}"),
    ("source-not-row-wise", source() + f"select * from {BILLS} where id in (select bill from {PAYMENTS})"),
    ("source-not-row-wise", source() + f"select * from {BILLS} anti join {PAYMENTS} on bill = id"),
    (
        "source-not-row-wise",
        f"{{{{ source(static=True) }}}} select who, sum(amount) as total from {BILLS} group by who",
    ),
    ("not-understood", source() + f"select * from {BILLS} using sample 1"),
    ("wall-clock", source("age") + f"select *, current_date - issued as age from {BILLS}"),
    ("source-filter", source() + f"select * from {BILLS} where status = 'paid'"),
    ("source-filter", source() + f"with kept as (from {BILLS} where paid > due) select id, issued, paid from kept"),
    ("source-filter", source("", "late") + f"from (select *, paid - due as late from {BILLS}) where late < 90"),
    (
        "source-filter",
        source("units", key="line")
        + f"select line, units, issued, paid from {LINES} join {BILLS} on id = bill and paid > due",
    ),
    (None, source("part", key="") + f"select *, unnest(string_split(who, ',')) as part from {BILLS}"),
    ("source-filter", source("", "way", key="") + f"select *, unnest(string_split(method, ',')) as way from {BILLS}"),
    ("source-filter", source("", "way") + f"from {BILLS} left join unnest(string_split(method, ',')) u(way) on true"),
    ("not-understood", source("late") + f"select *, unnest({{'late': paid - due, 'x': 1}}) from {BILLS}"),
    (None, source("", "method") + f"from {BILLS} left join (values ('card')) as v(way) on way = method"),
    ("source-join", source("", "terms", key="") + f"from {BILLS} left join range(3) as v(n) on n < terms"),
    ("source-filter", source("", "terms", key="") + f"from {BILLS} order by unnest(range(terms))"),
    ("source-mixes-clocks", source("settled") + f"select *, paid is not null as settled from {BILLS}"),
    ("source-mixes-clocks", source("copy") + f"select *, paid as copy from {BILLS}"),
    ("source-mixes-clocks", source("how", "method") + f"select *, method as how from {BILLS}"),
    ("source-mixes-clocks", source("how", "method") + f"select *, upper(method) as how from {BILLS}"),
    (
        "source-mixes-clocks",
        source("late") + f"select * exclude (p), p - due as late from (select *, paid as p from {BILLS})",
    ),
    ("source-mixes-clocks", source() + f"select id, coalesce(paid, issued) as issued, paid from {BILLS}"),
    ("source-mixes-clocks", source("", "gap", ', "voided": []') + f"select *, voided - paid as gap from {BILLS}"),
    (
        "source-mixes-clocks",
        source("method")
        + f'select id, issued, p."at" as paid, p.method from {BILLS} b left join {PAYMENTS} p on p.bill = id',
    ),
    (
        "source-mixes-clocks",
        source("line") + f"select id, issued, paid, line from {BILLS} left join {LINES} on bill = id and paid > due",
    ),
    ("source-join", source() + f'select id, issued, p."at" as paid from {BILLS} join {PAYMENTS} p on p.bill = id'),
    ("source-join", source() + f'select id, issued, p."at" as paid from {PAYMENTS} p join {BILLS} on p.bill = id'),
    ("source-join", source() + f'select id, issued, p."at" as paid from {PAYMENTS} p left join {BILLS} on p.bill = id'),
    ("source-join", source() + f"select id, issued, paid from {PAYMENTS} p join {BILLS} on p.bill = id"),
    (
        "source-join",
        source(key="") + f'select id, issued, p."at" as paid from {BILLS} left join {PAYMENTS} p on p.bill = id',
    ),
]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    files = {f"case{number}": text for number, (_, text) in enumerate(CASES)}
    return project(tmp_path_factory.mktemp("sources"), SEEDS | files).lint()


@pytest.mark.parametrize("number", range(len(CASES)))
def test_verdict(report, number):
    rule, text = CASES[number]
    rules = {error.rule for error in report.errors if error.definition == f"case{number}"}
    assert rule in rules if rule else not rules, text


@pytest.mark.parametrize(("bound", "verdict"), [("3 hours", "proved"), ("7 days", "proved"), ("169 hours", "rejected")])
def test_a_clock_derived_by_a_constant_is_bounded_through_the_other(tmp_path, bound, verdict):
    files = {
        "timetable": """
            {{ source(event_time="starts_at", known_at="published_at", facts=[]) }}
            select starts_at, starts_at - interval 7 days as published_at from {{ seed("campaigns") }}""",
        "ahead": f"""
            {{{{ feature(entity=[]) }}}}
            select s.as_of, count(t.starts_at) as n from {{{{ spine() }}}} as s
            left join {{{{ ref("timetable") }}}} as t on t.starts_at < s.as_of + interval {bound} group by all""",
        "use": on_requests("ahead"),
    }
    assert world(tmp_path, files).lint().verdicts["ahead"] == verdict


def bounded_on_the_event(tmp_path, query):
    files = {
        "matches": f"""
            {{{{ source(key="id", event_time="due", known_at="issued", facts=["who"],
                        outcomes={{"over": ["amount"]}}) }}}}
            {query}""",
        "form": """
            {{ feature(entity="who") }}
            select s.who, s.as_of, sum(m.amount) as total from {{ spine() }} as s
            left join {{ ref("matches") }} as m on m.who = s.who and m.issued < s.as_of and m.due < s.as_of
            group by all""",
    }
    return project(tmp_path, SEEDS | files).lint()


def test_an_outcome_is_bounded_through_the_time_that_its_clock_is_derived_from(tmp_path):
    assert not bounded_on_the_event(tmp_path, f"select *, due + 0 as over from {BILLS}").errors
    (error,) = bounded_on_the_event(tmp_path, f"select *, due + 1 as over from {BILLS}").errors
    assert error.definition == "form"


@pytest.mark.parametrize(
    ("times", "join"),
    [
        (
            "coalesce(p.at, date '2024-01-01') as due, p.over",
            f"left join (select *, coalesce(\"at\", date '2024-01-01') + 0 as over from {PAYMENTS}) as p on bill = id",
        ),
        (
            "b.due + x.d as due, b.due + y.d as over",
            ", (select 1 as d union all select 5) as x, (select 1 as d union all select 5) as y",
        ),
        ("v.due, v.over", "cross join (values (b.due, b.due + 9)) as v(due, over)"),
        ("if(who like 'a', due, due + 9) as due, if(who not like 'a', due, due + 9) as over", ""),
    ],
)
def test_times_that_only_look_alike_are_not_taken_for_one(tmp_path, times, join):
    report = bounded_on_the_event(tmp_path, f"select id, who, issued, amount, {times} from {BILLS} as b {join}")
    assert report.verdicts["form"] == "rejected"


def test_a_clock_that_copies_a_fact_is_told_how_to_mean_it(tmp_path):
    report = bounded_on_the_event(tmp_path, f"select *, due as over from {BILLS}")
    assert "`due + 0 as over`" in next(error.help for error in report.errors if error.definition == "matches")
