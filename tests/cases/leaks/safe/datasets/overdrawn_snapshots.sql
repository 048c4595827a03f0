-- why: An inclusive snapshot supplies as_of, and is compared only with the one before it.
{{ dataset(key="customer_id", features=["customer_history"]) }}
select customer_id, snapshot_at as as_of, balance as overdrawn_balance
from {{ ref("balances") }}
qualify balance < 0 and coalesce(lag(balance) over (partition by customer_id order by snapshot_at), 0) >= 0
