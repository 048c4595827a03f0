"""Support cases that pass from queue to queue, with one start-stop row for each stay."""

import datetime as dt

from .chance import Chance, exp
from .table import Table, each_day, office_hours

FIRST_DAY, LAST_DAY = dt.date(2024, 9, 1), dt.date(2025, 5, 31)
EXTRACTED = dt.datetime(2025, 6, 1)
BAD_RELEASE = dt.date(2025, 4, 14)
DIFFICULTIES = {"billing": -0.6, "web": 0.0, "mobile": 0.2, "api": 0.7}
PACES = {"low": 1.6, "normal": 1.0, "urgent": 0.5}
TYPICAL_HOURS = {"triage": 14, "specialist": 70, "engineering": 170, "customer": 75}


def tables(chance: Chance) -> list[Table]:
    cases, stages = Table("cases"), Table("case_stages")
    for day in each_day(FIRST_DAY, LAST_DAY):
        count = chance.integer(7, 15) if day.weekday() < 5 else chance.integer(2, 6)
        for minute in sorted(chance.integer(0, 600) for _ in range(count)):
            _open_case(chance, office_hours(day, minute), cases, stages)
    return [cases, stages]


def _open_case(chance: Chance, opened: dt.datetime, cases: Table, stages: Table) -> None:
    after_release = opened.date() >= BAD_RELEASE
    product = chance.weighted({"billing": 3, "web": 3, "mobile": 4 if after_release else 2, "api": 2})
    priority = chance.weighted({"low": 3, "normal": 5, "urgent": 2})
    difficulty = chance.normal(DIFFICULTIES[product], 0.6) + (0.6 if after_release and product == "mobile" else 0)
    case_id = cases.next_id
    cases.add(case_id=case_id, opened_at=opened, product=product, priority=priority)
    queue, started = "triage", opened
    while queue != "resolved" and started < EXTRACTED:
        hours = chance.skewed(TYPICAL_HOURS[queue] * PACES[priority] * exp(0.3 * difficulty), 0.7)
        stopped = started + dt.timedelta(minutes=1 + round(60 * hours))
        following = _next_queue(chance, queue, difficulty)
        stopped_as = "resolved" if following == "resolved" else "moved"
        stages.add(
            stage_id=stages.next_id,
            case_id=case_id,
            queue=queue,
            started_at=started,
            stopped_at=stopped if stopped < EXTRACTED else None,
            stopped_as=stopped_as if stopped < EXTRACTED else None,
        )
        queue, started = following, stopped


def _next_queue(chance: Chance, queue: str, difficulty: float) -> str:
    ease = {"triage": -0.9, "specialist": 0.4, "engineering": 1.3, "customer": 0.2}[queue]
    if chance.happens_at_log_odds(ease - 0.8 * difficulty):
        return "resolved"
    weights = {"specialist": 3, "engineering": exp(difficulty), "customer": 1.5}
    return chance.weighted({other: weight for other, weight in weights.items() if other != queue})
