-- why: The first snapshot from matures_at on usually lies after it.
{{ label(entity="customer_id", horizon="7 days") }}
select s.customer_id, s.as_of, b.balance as balance_in_a_week
from {{ spine() }} as s
asof left join {{ ref("balances") }} as b on b.customer_id = s.customer_id and s.matures_at <= b.snapshot_at
