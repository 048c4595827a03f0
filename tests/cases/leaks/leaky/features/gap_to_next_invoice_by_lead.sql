-- why: The last known invoice carries the gap to one not yet issued.
{{ feature(entity="customer_id") }}
with gaps as (
    select
        customer_id,
        issued_at,
        date_diff('hour', issued_at, lead(issued_at) over (partition by customer_id order by issued_at, invoice_id)) as hours
    from {{ ref("invoices") }}
)

select
    s.customer_id,
    s.as_of,
    avg(g.hours) as mean_gap_hours
from {{ spine() }} as s
left join gaps as g on g.customer_id = s.customer_id and g.issued_at < s.as_of
group by all
