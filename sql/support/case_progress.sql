-- Where the case has been so far. The source is inclusive, so the bounds are `<=`.
{{ feature(entity="case_id") }}
select
    s.case_id,
    s.as_of,
    count(g.stage_id) as earlier_stages,
    coalesce(sum(g.hours), 0) as hours_open,
    count(g.stage_id) filter (where g.queue = 'engineering') as engineering_stages
from {{ spine() }} as s
left join {{ ref("case_stages") }} as g
    on g.case_id = s.case_id
    and g.started_at <= s.as_of
    and g.stopped_at <= s.as_of
group by all
