-- why: No future is read, but the rank depends on who else was asked for.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    rank() over (partition by s.as_of order by b.balance desc) as balance_rank
from {{ spine() }} as s
asof left join {{ ref("balances") }} as b on b.customer_id = s.customer_id and s.as_of >= b.snapshot_at
