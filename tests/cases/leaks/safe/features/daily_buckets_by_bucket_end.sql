-- why: A bucket is used only once its day is over.
{{ feature(entity="customer_id") }}
with daily as (
    select customer_id, date_trunc('day', issued_at) + interval 1 day as day_end, sum(amount) as amount
    from {{ ref("invoices") }}
    group by all
)

select
    s.customer_id,
    s.as_of,
    max(d.amount) as busiest_day_amount
from {{ spine() }} as s
left join daily as d on d.customer_id = s.customer_id and d.day_end <= s.as_of
group by all
