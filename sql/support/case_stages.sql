-- Start-stop rows: one for each stay of a case in a queue. When and how a stage stops is an outcome.
-- One stage stops at the instant that the next starts, and `inclusive` lets the next one see that.
{{ source(
    key="stage_id",
    event_time="started_at",
    facts=["case_id", "queue"],
    outcomes={"stopped_at": ["stopped_as", "hours"]},
    inclusive=True,
) }}
select *, date_diff('minute', started_at, stopped_at) / 60 as hours
from {{ seed("case_stages") }}
