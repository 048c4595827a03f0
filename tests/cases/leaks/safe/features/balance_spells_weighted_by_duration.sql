-- why: A spell starts by as_of, and its end is capped at as_of, so the next snapshot is never seen early.
{{ feature(entity="customer_id") }}
with spells as (
    select customer_id, balance, snapshot_at as valid_from,
           lead(snapshot_at, 1, timestamp '9999-01-01') over (partition by customer_id order by snapshot_at) as valid_to
    from {{ ref("balances") }}
)
select s.customer_id, s.as_of,
       sum(case when p.balance < 0
                then date_diff('hour', greatest(p.valid_from, s.as_of - interval '60 days'), least(p.valid_to, s.as_of))
                else 0 end) as hours_overdrawn_60d
from {{ spine() }} s
left join spells p
       on p.customer_id = s.customer_id
      and p.valid_from <= s.as_of
      and p.valid_to > s.as_of - interval '60 days'
group by 1, 2
