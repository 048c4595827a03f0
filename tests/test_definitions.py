"""Mistakes in a definition get their place, their cause and a cure, and leave the other definitions alone."""

import pytest

from featurestore import Error, Project, Rejected
from featurestore.definitions import budget
from tests.support import on_requests, project, world, write

FEATURE = '{{ feature(entity="customer_id") }}\n'
COUNT = (
    "select s.customer_id, s.as_of, count(i.invoice_id) as n\nfrom {{ spine() }} as s\nleft join {{ "
    'ref("invoices") }} as i\n'
)
SAFE = FEATURE + COUNT + "on i.customer_id = s.customer_id and i.issued_at < s.as_of\ngroup by all"
ROWS = '\nselect * from {{ ref("requests") }}'
RAW = '\nselect * from {{ seed("invoices") }}'
ONE_VALUE = FEATURE + "select customer_id, as_of, %s as x from {{ spine() }}"

MISTAKES = [
    (SAFE.replace("entity=", "entty="), 1, "Did you mean `entity`"),
    (SAFE.replace("feature(", "featrue("), 1, "Did you mean `feature`"),
    (SAFE.replace('"invoices"', '"invoicse"'), 4, "Did you mean `invoices`"),
    (SAFE.replace("i.issued_at", "i.isued_at"), 5, "Did you mean `issued_at`"),
    (SAFE.replace("i.issued_at", "j.issued_at"), 5, "no column or table `j`"),
    (SAFE.replace("count(", "cuont("), 2, "count"),
    (SAFE.replace("left join", "left jion"), 4, "syntax error"),
    (SAFE.replace("count(i.invoice_id)", "sum(i.payment_method)"), 2, "VARCHAR"),
    (SAFE.replace("count(i.invoice_id)", "s.as_of - max(i.issued_at)"), 6, "List the keys"),
    (SAFE.replace("s.as_of, ", ""), 2, "does not return `as_of`"),
    (SAFE.replace(" as n", " as as_of"), 2, "Two columns are named `as_of`"),
    (SAFE + "\n{% if true %}", 7, "not valid Jinja"),
    (SAFE + "\nlimit {{ var('cap') }}", 7, "no variable `cap`"),
    (SAFE + "\nlimit {{ 1 / 0 }}", 7, "division by zero"),
    (SAFE + "\n'unclosed", 7, "unterminated"),
    (SAFE + FEATURE, 6, "second header"),
    (SAFE.removeprefix(FEATURE), 1, "no header"),
    (FEATURE, 1, "no query"),
    ("", 1, "no header"),
    (b"\xff\xfe\x00", 1, "UTF-8"),
    ('{{ feature("customer_id") }}', 1, "need names"),
    ("{{ feature() }}", 1, "needs `entity`"),
    ("{{ feature(entity=3) }}", 1, "name in quotes"),
    ("{{ feature(entity=customer_id) }}", 1, "name in quotes"),
    ('{{ feature(entity="k",\n ttl="1 day") }}', 2, "both `event_time` and `known_at`"),
    ('{{ label(entity="k") }}', 1, "exactly one of"),
    ('{{ label(entity="k", horizon="1M") }}', 1, "not a length of time"),
    ('{{ source(event_time="issued_at") }}' + RAW, 1, "needs `facts`"),
    ('{{ source(event_time="isued_at", facts=[]) }}' + RAW, 1, "Did you mean `issued_at`"),
    ('{{ source(event_time="amount", facts=[]) }}' + RAW, 1, "must be a DATE or a TIMESTAMP"),
    ('{{ source(event_time="issued_at", facts=["paid_at"], outcomes={"paid_at": []}) }}' + RAW, 1, "twice"),
    ('{{ source(static=True, event_time="issued_at") }}' + RAW, 1, "static source has no"),
    ("{{ source(static=True) }}" + RAW.replace("invoices", "invoice"), 2, "Did you mean `invoices`"),
    ("{{ source(static=True) }}" + RAW.replace('")', '", nulstr="NA")'), 2, "Did you mean `nullstr`"),
    ("{{ source(static=True) }}" + ROWS, 2, "source cannot read"),
    ('{{ dataset(features=["customer_histroy"]) }}' + ROWS, 1, "Did you mean `customer_history`"),
    ('{{ dataset(features=["invoices"]) }}' + ROWS, 1, "which is a source"),
    ('{{ dataset(labels=["x"]) }}' + ROWS, 1, "data_through"),
    ('{{ dataset(splits={"tain": ["2024-01-01", "2024-02-01"]}) }}' + ROWS, 1, "Did you mean `train`"),
    ('{{ dataset(splits={"train": ["2024-01-01"]}) }}' + ROWS, 1, "first and last day"),
    ('{{ dataset(splits={"train": ["2024-01-01", "today"]}) }}' + ROWS, 1, "not a day"),
    ('{{ dataset(splits={"test": ["2024-01-01", "2024-01-02"], "train": ["2024-02-01", "2024-02-02"]}) }}', 1, "order"),
    ('{{ dataset(history="frozen") }}' + ROWS, 1, "`train`"),
    ('{{ dataset() }}\nselect invoice_id from {{ ref("invoices") }}', 1, "needs `as_of`"),
    ('{{ dataset(features=["customer_history"]) }}\nselect as_of from {{ ref("requests") }}', 1, "`customer_id`"),
    ('{{ dataset(features=["customer_history"]) }}' + ROWS.replace("*", "*, 1 as late_rate"), 1, "Both the dataset"),
    ('{{ dataset() }}\nfrom {{ calendar("2024-01-01", "2999-01-01", "1 second") }}', 2, "limit"),
    (ONE_VALUE % ("(" * 600 + "1" + ")" * 600), None, "nests more deeply"),
    (ONE_VALUE % "{% for a in range(9999) %}{% for b in range(9999) %}1 +{% endfor %}{% endfor %}1", 2, "expands"),
]
FORBIDDEN = [
    ONE_VALUE % "1" + "; drop table x",
    FEATURE + "delete from x",
    FEATURE + "copy (select 1) to 'out.csv'",
    FEATURE + "with gone as (delete from {{ spine() }} returning *) from gone",
    ONE_VALUE % "(select count(*) from read_text('featurestore.toml'))",
    ONE_VALUE % "(select count(*) from 'seeds/invoices.csv')",
    ONE_VALUE % "(select count(*) from query('select 1'))",
    ONE_VALUE % "(select count(*) from duckdb_settings())",
    ONE_VALUE % '(select count(*) from "ref"."invoices")',
    ONE_VALUE % "(select count(*) from information_schema.tables)",
    ONE_VALUE % '(select count(*) from {{ seed("invoices") }})',
    ONE_VALUE % "current_setting('threads')",
    ONE_VALUE % "{{ ref.__self__ }}",
    ONE_VALUE % "{{ ''.__class__.__mro__ }}",
]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    files = {f"mistake{number}": text for number, (text, *_) in enumerate(MISTAKES)}
    files |= {f"forbidden{number}": text for number, text in enumerate(FORBIDDEN)}
    return world(tmp_path_factory.mktemp("mistakes"), files | {"sound": SAFE}).lint()


@pytest.mark.parametrize("number", range(len(MISTAKES)))
def test_a_mistake_is_placed_and_explained(report, number):
    _, line, words = MISTAKES[number]
    (error,) = [error for error in report.errors if error.definition == f"mistake{number}"]
    assert words in f"{error.message} {error.help}"
    assert (error.path, error.line) == (f"sql/mistake{number}.sql", line or error.line)


@pytest.mark.parametrize("number", range(len(FORBIDDEN)))
def test_a_definition_touches_only_what_it_refers_to(report, number):
    assert [error.rule for error in report.errors if error.definition == f"forbidden{number}"] == ["forbidden-access"]


def test_the_rest_are_still_judged(report):
    assert report.verdicts["sound"] == report.verdicts["invoices"] == "proved"


def test_a_cycle_is_named(tmp_path):
    files = {a: FEATURE + f'from {{{{ ref("{b}") }}}}' for a, b in ("ab", "bc", "ca")}
    messages = [error.message for error in project(tmp_path, files).lint().errors]
    assert len(messages) == 3
    assert "a -> b -> c -> a" in messages[0]


def test_two_files_with_one_name_are_both_named(tmp_path):
    (error,) = world(tmp_path, {"sql/a/twice.sql": SAFE, "sql/b/twice.sql": SAFE}).lint().errors
    assert (error.path, error.message) == ("sql/a/twice.sql", "sql/b/twice.sql has the same name.")


LOOPED = """
{{ feature(entity="customer_id") }}
{# Three lines that
   render to
   nothing. #}
select s.customer_id, s.as_of,
{%- for days in var("windows") %}
    {{ recent(days) }} as n_{{ days }}, avg(i.days_late) as late_{{ days }},
{%- endfor %}
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
group by all
"""
MACROS = {
    "sql/macros/a.sql": "{% macro recent(days) %}\ncount(i.invoice_id)\nfilter ({{ since(days) }})\n{% endmacro %}",
    "sql/macros/b.sql": "{% macro since(days) %}where i.issued_at >= s.as_of - interval {{ days }} day{% endmacro %}",
    "featurestore.toml": "[vars]\nwindows = [7, 30]",
}


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_finding_points_into_the_template_as_written(tmp_path, saved):
    (error,) = world(tmp_path, MACROS | {"looped": saved(LOOPED.lstrip())}).lint().errors
    assert (error.rule, error.line) == ("outcome-read-early", 7)
    assert error.excerpt[error.column - 1 :].startswith("i.days_late")
    assert "i.paid_at < s.as_of" in error.help


def test_variables_can_be_overridden(tmp_path):
    world(tmp_path, MACROS | {"looped": LOOPED})
    assert "n_99" in Project(tmp_path, variables={"windows": [99]}).compile("looped")["looped"]


def test_a_broken_macro_file_is_reported(tmp_path):
    report = world(tmp_path, {"sql/macros/bad.sql": "\n{% macro oops( %}"}).lint()
    assert [error.path for error in report.errors] == ["sql/macros/bad.sql"]


def test_a_waiver_lets_a_build_through_and_is_carried_into_the_manifest(tmp_path):
    leaky = SAFE.replace("< s.as_of", "<= s.as_of")
    store = world(tmp_path, {"subject": leaky, "rows": on_requests("subject")})
    with pytest.raises(Rejected, match="inclusive-cutoff"):
        store.build()
    write(tmp_path, {"subject": leaky.replace("s.as_of\n", "s.as_of  -- noqa: inclusive-cutoff billing runs first\n")})
    assert store.lint().verdicts["subject"] == "waived"
    (waiver,) = store.build().manifest["waivers"]
    assert (waiver["rule"], waiver["line"], waiver["reason"]) == ("inclusive-cutoff", 5, "billing runs first")


def test_a_waiver_covers_its_own_rule_and_line_alone(tmp_path):
    waived = "avg(i.days_late) as a,  -- noqa: outcome-read-early known ahead\n"
    subject = SAFE.replace("count(i.invoice_id)", waived + "max(i.days_late)")
    report = world(tmp_path, {"subject": subject}).lint()
    assert [(found.line, found.severity) for found in report.findings] == [(2, "waived"), (3, "error")]


def test_what_is_not_understood_can_run_under_a_waiver(tmp_path):
    subject = (
        FEATURE + "select customer_id, as_of, columns('^as') + interval 1 day as later  -- noqa: not-understood ok\n"
    )
    store = world(tmp_path, {"subject": subject + "from {{ spine() }}", "rows": on_requests("subject")})
    table = store.build().to_pandas()
    assert ((table.later - table.as_of).dt.days == 1).all()


@pytest.mark.parametrize(
    ("text", "words"),
    [("[vars", "featurestore.toml"), ("[varz]", "Did you mean `vars`"), ("[limits]\nmemory = 'lots'", "not a size")],
)
def test_a_mistake_in_the_settings(tmp_path, text, words):
    with pytest.raises(Error, match=words):
        project(tmp_path, {"a": SAFE, "featurestore.toml": text}).lint()


@pytest.mark.parametrize(
    "template",
    [
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{% macro f(n) %}{% if n %}{{ f(n - 1) }}{{ f(n - 1) }}{% endif %}{% endmacro %}{{ f(60) }}",
        "{% set s = namespace(x='a') %}{% for _ in range(99) %}{% set s.x = s.x ~ s.x %}{% endfor %}",
        "{% set s = namespace(x='a') %}{% for _ in range(99) %}{% set s.x = [s.x, s.x] %}{% endfor %}",
        "{% set s = namespace(x='a') %}{% for _ in range(99) %}{% set s.x = (s.x, s.x) %}{% endfor %}{{ s.x ~ 1 }}",
        "{% set s = namespace(x=3) %}{% for _ in range(99) %}{% set s.x = s.x * s.x %}{% endfor %}",
        "{% set s = [1] %}{% for _ in range(99) %}{% do s.extend(s) %}{% endfor %}",
        "{% set s = [1] %}{% for _ in s %}{% do s.append(1) %}{% endfor %}",
        "{{ 'a' * 10 ** 11 }}",
        "{{ 9 ** (9 ** 11) }}",
        "{{ 'a'.ljust(10 ** 11) }}",
        "{{ 'a' | center(10 ** 11) }}",
        "{{ '%99999999999d' % 1 }}",
        "{{ '{:99999999999}'.format(1) }}",
        "{{ ('a' * 999999).replace('a', 'a' * 999999) }}",
        "{{ range(99999) | join('a' * 999999) }}",
    ],
)
@pytest.mark.slow
def test_a_template_that_runs_away_is_refused(tmp_path, monkeypatch, template):
    monkeypatch.setattr(budget, "MOST_STEPS", 50_000)
    (finding,) = project(tmp_path, {"rows": "{{ dataset() }}" + template}).lint().errors
    assert "limit" in finding.message or "steps" in finding.message
