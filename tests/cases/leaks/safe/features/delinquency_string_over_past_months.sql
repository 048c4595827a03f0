-- why: Each past observation point lies before as_of, and reads only what was known at that point.
{{ feature(entity="customer_id") }}
with offsets (months_back) as (values (0), (1), (2), (3)),
points as (
    select s.customer_id, s.as_of, o.months_back,
           date_trunc('month', s.as_of) - o.months_back * interval '1 month' as obs_at
    from {{ spine() }} s cross join offsets o
),
dpd as (
    select p.customer_id, p.as_of, p.months_back,
           coalesce(max(greatest(date_diff('day', i.due_at, p.obs_at), 0)), 0) as days_past_due
    from points p
    left join {{ ref("invoices") }} i
           on i.customer_id = p.customer_id
          and i.issued_at < p.obs_at
          and (i.paid_at is null or i.paid_at >= p.obs_at)
    group by 1, 2, 3
)
select customer_id, as_of,
       string_agg(least(ceil(days_past_due / 30.0), 9)::int::varchar, '' order by months_back) as payment_profile,
       min(case when days_past_due > 0 then months_back end) as months_since_arrears
from dpd
group by 1, 2
