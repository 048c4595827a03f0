-- why: Truncation makes a snapshot visible from the midnight before it was taken.
{{ feature(entity="customer_id") }}
with snaps as (
    select customer_id, date_trunc('day', snapshot_at) as as_of, balance from {{ ref("balances") }}
)
select customer_id, as_of, sign(balance) * ln(1 + abs(balance)) as signed_log_balance
from {{ spine() }}
asof left join snaps using (customer_id, as_of)
