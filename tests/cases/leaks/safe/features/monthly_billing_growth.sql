-- why: A month and its lags are read only once the month has ended.
{{ feature(entity="customer_id") }}
with monthly as (
    select customer_id, date_trunc('month', issued_at) as month_start, sum(amount) as billed
    from {{ ref("invoices") }}
    group by 1, 2
),
lagged as (
    select *, month_start + interval 1 month as month_end,
        lag(billed) over (partition by customer_id order by month_start) as billed_before
    from monthly
)
select s.customer_id, s.as_of, l.billed as last_month_billed, l.billed / nullif(l.billed_before, 0) - 1 as growth
from {{ spine() }} as s
asof left join lagged as l on s.customer_id = l.customer_id and s.as_of >= l.month_end
