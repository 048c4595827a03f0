-- why: A timetable is known in advance only from announced_at.
{{ feature(entity=[]) }}
select s.as_of, count(c.campaign_id) as campaigns_ahead
from {{ spine() }} as s
left join {{ ref("campaigns") }} as c
    on c.starts_at >= s.as_of
    and c.starts_at < s.as_of + interval 14 day
group by all
