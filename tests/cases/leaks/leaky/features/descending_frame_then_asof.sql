-- why: With a descending order, PRECEDING means later.
{{ feature(entity="customer_id") }}
with running as (
    select
        customer_id,
        snapshot_at,
        avg(balance) over (partition by customer_id order by snapshot_at desc rows 2 preceding) as balance
    from {{ ref("balances") }}
)

select
    s.customer_id,
    s.as_of,
    r.balance as three_snapshot_mean
from {{ spine() }} as s
asof left join running as r on r.customer_id = s.customer_id and s.as_of >= r.snapshot_at
