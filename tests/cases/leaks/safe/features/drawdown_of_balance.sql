-- why: The running peak looks back along an inclusive clock that is unique per customer.
{{ feature(entity="customer_id") }}
with curve as (
    select
        *,
        max(balance) over (partition by customer_id order by snapshot_at rows between unbounded preceding and current row) - balance as drawdown,
        last_value(case when balance < 0 then snapshot_at end ignore nulls) over (partition by customer_id order by snapshot_at) as last_overdrawn_at,
        first_value(balance) over (partition by customer_id order by snapshot_at) as opening_balance
    from {{ ref("balances") }}
)
select
    s.customer_id,
    s.as_of,
    c.drawdown,
    c.balance - c.opening_balance as growth_since_opening,
    date_diff('day', c.last_overdrawn_at, s.as_of) as days_since_overdrawn
from {{ spine() }} s
asof left join curve c on c.customer_id = s.customer_id and c.snapshot_at <= s.as_of
