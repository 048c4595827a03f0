-- why: The fold runs over a list of snapshots known at as_of.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    list_reduce(array_agg(b.balance::double order by b.snapshot_at), lambda acc, x: 0.7 * acc + 0.3 * x) as balance_ewma,
    list_sum([1 for v in array_agg(b.balance) if v < 500]) as thin_snapshots,
    arg_max({'balance': b.balance, 'at': b.snapshot_at}, b.snapshot_at).balance as closing_balance
from {{ spine() }} s
join {{ ref("balances") }} b on b.customer_id = s.customer_id and not b.snapshot_at > s.as_of
group by s.customer_id, s.as_of
