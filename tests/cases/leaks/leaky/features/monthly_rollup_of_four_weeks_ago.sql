-- why: Late in a month, 28 days ago is still in the month in progress.
{{ feature(entity="customer_id") }}
with monthly as (
    select customer_id, date_trunc('month', issued_at) as month, count(*) as n, sum(amount) as revenue
    from {{ ref("invoices") }}
    group by 1, 2
)
select
    s.customer_id,
    s.as_of,
    coalesce(m1.revenue, 0) as revenue_last_month,
    m1.n as invoices_last_month,
    m1.revenue / nullif(m2.revenue, 0) - 1 as revenue_mom_growth
from {{ spine() }} s
left join monthly m1 on m1.customer_id = s.customer_id and m1.month = date_trunc('month', s.as_of - interval 28 day)
left join monthly m2 on m2.customer_id = s.customer_id and m2.month = date_trunc('month', s.as_of) - interval 2 month
