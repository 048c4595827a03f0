-- why: Both the ticket and the order that follows it are known before as_of.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(*) as urgent_tickets,
    avg(
        exists (
            select 1
            from {{ ref("events") }} e
            where e.customer_id = t.customer_id
              and e.event_type = 'order'
              and e.occurred_at between t.opened_on and t.opened_on + interval 7 day
              and e.loaded_at < s.as_of
        )::int
    ) as reorder_rate_after_ticket
from {{ spine() }} s
join {{ ref("tickets") }} t on t.customer_id = s.customer_id and t.opened_on + interval 1 day <= s.as_of
where t.priority = 1
group by s.customer_id, s.as_of
having count(*) >= 2
