-- why: Future starts are fair once they have been announced.
{{ feature(entity=[]) }}
select
    s.as_of,
    count(c.campaign_id) as campaigns_next_14d,
    max(c.discount) as best_upcoming_discount
from {{ spine() }} as s
left join {{ ref("campaigns") }} as c
    on c.announced_at < s.as_of
    and c.starts_at >= s.as_of
    and c.starts_at < s.as_of + interval 14 day
group by all
