"""Each rule's own text is held to be true, and the manual to say the same."""

import os
import re

import pytest

from featurestore.diagnostics.rules import Rule
from tests.support import CASES, REPOSITORY, on_requests, world

LEAKY = """{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, sum(i.amount) as billed
from {{ spine() }} as s left join {{ ref("invoices") }} as i using (customer_id) group by all"""


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    invoices = (CASES / "world/sql/sources/invoices.sql").read_text().replace("select\n", "select 'paid' as status,\n")
    files = {"lifetime_value": LEAKY, "sql/sources/invoices.sql": invoices}
    for rule in Rule:
        for which, sql in zip(("bad", "good"), re.findall(r"```sql\n(.*?)```", rule.text, re.DOTALL), strict=True):
            files[name := f"{which}_{rule}"] = sql
            if kind := re.match(r"\{\{ (feature|label)", sql):
                files[f"use_{name}"] = on_requests(name, f"{kind[1]}s")
    return world(tmp_path_factory.mktemp("rules"), files).lint().findings


@pytest.mark.parametrize("rule", Rule)
def test_the_reported_example_breaks_the_rule_and_the_other_breaks_none(findings, rule):
    assert rule in {found.rule for found in findings if found.definition == f"bad_{rule}"}
    assert not [found for found in findings if found.definition == f"good_{rule}" and not found.waived_because]


def test_the_manual_has_each_rules_text():
    page = REPOSITORY / "docs/rules.md"
    introduction = page.read_text().partition("\n## ")[0]
    expected = introduction + "".join(f"\n## {rule}\n\n{rule.severity.title()}. {rule.text}" for rule in Rule)
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(expected)
    assert page.read_text() == expected, "run this test with UPDATE_DOCS=1"
