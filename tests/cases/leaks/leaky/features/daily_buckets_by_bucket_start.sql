-- why: Today's bucket starts before as_of and holds the rest of the day.
{{ feature(entity="customer_id") }}
with daily as (
    select customer_id, date_trunc('day', issued_at) as day_start, sum(amount) as amount
    from {{ ref("invoices") }}
    group by all
)

select
    s.customer_id,
    s.as_of,
    sum(d.amount) as bucketed_amount
from {{ spine() }} as s
left join daily as d on d.customer_id = s.customer_id and d.day_start < s.as_of
group by all
