-- why: DATE clocks are compared with the day of as_of.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(t.ticket_id) as tickets_opened,
    avg(t.satisfaction) filter (where t.closed_on < s.as_of::date) as mean_satisfaction,
    count(t.ticket_id) filter (where t.closed_on is null or t.closed_on >= s.as_of::date) as tickets_open
from {{ spine() }} as s
left join {{ ref("tickets") }} as t
    on t.customer_id = s.customer_id
    and t.opened_on < s.as_of::date
group by all
