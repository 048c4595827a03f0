-- why: Each part is bounded and is joined back on both spine columns.
{{ feature(entity="customer_id") }}
with billing as materialized (
    select s.customer_id, s.as_of, sum(i.amount) as amount
    from {{ spine() }} as s
    join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
    group by all
),

support as (
    select s.customer_id, s.as_of, count(*) as tickets
    from {{ spine() }} as s
    join {{ ref("tickets") }} as t on t.customer_id = s.customer_id and t.opened_on + 1 <= s.as_of
    group by all
)

select customer_id, as_of, billing.amount / (1 + coalesce(support.tickets, 0)) as amount_per_ticket
from {{ spine() }} as s
left join billing using (customer_id, as_of)
left join support using (customer_id, as_of)
