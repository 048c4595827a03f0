-- why: Each snapshot lasts until the next visible one, or until as_of.
{{ feature(entity="customer_id") }}
with spans as (
    select
        s.customer_id,
        s.as_of,
        b.balance,
        date_diff('minute', b.snapshot_at, lead(b.snapshot_at, 1, s.as_of) over (partition by s.customer_id, s.as_of order by b.snapshot_at)) as minutes
    from {{ spine() }} s
    join {{ ref("balances") }} b on b.customer_id = s.customer_id and b.snapshot_at <= s.as_of and b.snapshot_at > s.as_of - interval 1 month
)
select customer_id, as_of, sum(balance * minutes) / nullif(sum(minutes), 0) as average_daily_balance
from spans
group by customer_id, as_of
