-- why: The bare as_of binds to the inner table, so the bound is always true.
{{ feature(entity="customer_id") }}
with snapshots as (
    select customer_id, snapshot_at as as_of, balance from {{ ref("balances") }}
)

select
    s.customer_id,
    s.as_of,
    (
        select max(b.balance)
        from snapshots as b
        where b.customer_id = s.customer_id and b.as_of <= as_of
    ) as peak_balance
from {{ spine() }} as s
