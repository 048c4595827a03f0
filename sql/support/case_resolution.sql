-- Will this case be resolved within nine days? It is predicted anew each time that it enters a queue.
-- `group` keeps all of a case's rows in the split where it opened. April is a gap, in which March's cases run on.
{{ dataset(
    key="stage_id",
    group="case_id",
    features=["case_progress", "queue_pace"],
    labels=["resolved_in_9_days"],
    splits={
        "train": ["2024-09-01", "2025-03-31"],
        "test": ["2025-05-01", "2025-05-31"],
    },
    data_through="2025-05-31",
) }}
select g.stage_id, g.case_id, g.started_at as as_of, g.queue, c.product, c.priority
from {{ ref("case_stages") }} as g
left join {{ ref("cases") }} as c
    on c.case_id = g.case_id
    and c.opened_at <= g.started_at
