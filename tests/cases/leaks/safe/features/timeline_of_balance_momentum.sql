-- why: Each snapshot is compared only with earlier ones.
{{ feature(entity="customer_id", event_time="snapshot_at", known_at="snapshot_at", ttl="30 days") }}
from {{ ref("balances") }}
select
    customer_id,
    snapshot_at,
    balance - lag(balance) over (partition by customer_id order by snapshot_at) as balance_step,
    balance - avg(balance) over (partition by customer_id order by snapshot_at rows between 5 preceding and 1 preceding) as balance_surprise
