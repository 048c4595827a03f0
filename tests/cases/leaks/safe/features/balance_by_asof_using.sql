-- why: USING means at or before on its last column, which an inclusive source allows.
{{ feature(entity="customer_id") }}
with snaps as (
    select customer_id, snapshot_at as as_of, balance from {{ ref("balances") }}
)
select customer_id, as_of, sign(balance) * ln(1 + abs(balance)) as signed_log_balance
from {{ spine() }}
asof left join snaps using (customer_id, as_of)
