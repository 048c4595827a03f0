-- why: ISO dates sort as text, so an earlier string is an earlier day.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, count(t.ticket_id) as num_tickets, avg(t.priority) as avg_priority
from {{ ref("tickets") }} t
right join {{ spine() }} s
on t.customer_id = s.customer_id
and strftime(t.opened_on, '%Y-%m-%d') < strftime(s.as_of, '%Y-%m-%d')
group by s.customer_id, s.as_of
