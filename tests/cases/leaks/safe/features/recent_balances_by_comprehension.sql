-- why: The list holds only snapshots up to as_of, and the lambdas read nothing else.
{{ feature(entity="customer_id") }}
with series as (
    select s.customer_id, s.as_of, list(b.balance order by b.snapshot_at desc)[:6] as xs
    from {{ spine() }} s
    left join {{ ref("balances") }} b on b.customer_id = s.customer_id and b.snapshot_at <= s.as_of
    group by all
)
select
    * exclude (xs),
    [x for x in xs if x < 1000].len() as thin_snapshots,
    xs.list_transform(lambda x: abs(x - xs[1])).list_max() as widest_swing,
    list_sum([(xs[i] > xs[i + 1])::int for i in range(1, len(xs))]) as rises,
    xs.list_aggregate('median') as median_of_six,
from series
