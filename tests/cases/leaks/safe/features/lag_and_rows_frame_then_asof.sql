-- why: The order is the known clock, unique per customer, and both windows look back.
{{ feature(entity="customer_id") }}
with changes as (
    select
        customer_id,
        snapshot_at,
        balance - lag(balance) over by_time as change,
        min(balance) over (by_time rows 2 preceding) as low
    from {{ ref("balances") }}
    window by_time as (partition by customer_id order by snapshot_at)
)

select
    s.customer_id,
    s.as_of,
    c.change as balance_change,
    c.low as three_snapshot_low
from {{ spine() }} as s
asof left join changes as c on c.customer_id = s.customer_id and s.as_of >= c.snapshot_at
