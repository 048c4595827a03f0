-- why: The flag looks forty days ahead of issue, but is released after thirty.
{{ feature(entity="customer_id") }}
with performance as (
    select customer_id, issued_at + interval 30 day as window_end,
        case when paid_at <= issued_at + interval 40 day then 0 else 1 end as bad
    from {{ ref("invoices") }}
)
select s.customer_id, s.as_of, avg(p.bad) as bad_rate
from {{ spine() }} s
left join performance p on p.customer_id = s.customer_id and p.window_end < s.as_of
group by all
