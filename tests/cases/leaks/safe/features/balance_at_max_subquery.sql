-- why: The subquery picks a stamp no later than as_of, and the join equals it.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, b.balance as latest_balance,
case when b.balance < 0 then 'negative' when b.balance between 0 and 1000 then 'low' else 'ok' end as balance_group
from {{ spine() }} s
join {{ ref("balances") }} b on b.customer_id = s.customer_id
where b.snapshot_at = (select max(snapshot_at) from {{ ref("balances") }} b2
                       where b2.customer_id = s.customer_id and b2.snapshot_at <= s.as_of)
