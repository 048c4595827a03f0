-- why: An inclusive source is known at its own stamp.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    b.balance as current_balance
from {{ spine() }} as s
asof left join {{ ref("balances") }} as b
    on b.customer_id = s.customer_id
    and s.as_of >= b.snapshot_at
