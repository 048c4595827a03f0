-- why: The later snapshot is the last one at or before matures_at.
{{ label(entity="customer_id", horizon="10 days") }}
select s.customer_id, s.as_of, b1.balance - b0.balance as balance_change_10d
from {{ spine() }} s
asof left join {{ ref("balances") }} b0 on b0.customer_id = s.customer_id and b0.snapshot_at <= s.as_of
asof left join {{ ref("balances") }} b1 on b1.customer_id = s.customer_id and b1.snapshot_at <= s.matures_at
