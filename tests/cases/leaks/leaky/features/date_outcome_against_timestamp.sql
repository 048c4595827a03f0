-- why: A ticket that closes today is already treated as closed.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(t.ticket_id) as ticket_backlog
from {{ spine() }} as s
left join {{ ref("tickets") }} as t
    on t.customer_id = s.customer_id
    and t.opened_on < s.as_of::date
    and (t.closed_on is null or t.closed_on >= s.as_of)
group by all
