-- why: Snapshots are bounded by as_of, and each is compared with a limit recorded before the snapshot.
{{ feature(entity="customer_id") }}
with utilisation as (
    select b.customer_id, b.snapshot_at, b.balance / l.credit_limit as util
    from {{ ref("balances") }} b
    asof left join {{ ref("credit_limits") }} l on l.customer_id = b.customer_id and l.recorded_at < b.snapshot_at
),
recent as (
    select s.customer_id, s.as_of, u.util, u.snapshot_at
    from {{ spine() }} s
    left join utilisation u
           on u.customer_id = s.customer_id
          and u.snapshot_at between s.as_of - interval '3 months' and s.as_of
)
select customer_id, as_of,
       max(util) as peak_util_3m,
       count(case when util > 1 then 1 end) as times_over_limit_3m,
       date_diff('day', max(case when util > 1 then snapshot_at end), as_of) as days_since_over_limit
from recent
group by customer_id, as_of
