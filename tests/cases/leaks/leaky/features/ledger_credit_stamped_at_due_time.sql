-- why: A credit appears at the due time for any invoice that is ever paid.
{{ feature(entity="customer_id") }}
with ledger as (
    select customer_id, issued_at as ts, amount as delta from {{ ref("invoices") }}
    union all
    select customer_id, due_at, -amount from {{ ref("invoices") }} where paid_at is not null
),
netted as (
    select customer_id, ts, sum(delta) as delta from ledger group by 1, 2
),
running as (
    select customer_id, ts, sum(delta) over (partition by customer_id order by ts) as exposure from netted
),
peaks as (
    select *, max(exposure) over (partition by customer_id order by ts) as peak_exposure from running
)
select s.customer_id, s.as_of, coalesce(p.exposure, 0) as exposure, p.peak_exposure
from {{ spine() }} s
asof left join peaks p on p.customer_id = s.customer_id and p.ts < s.as_of
