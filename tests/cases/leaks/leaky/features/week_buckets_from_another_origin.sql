-- why: The buckets start on Thursdays, so one that starts before this Monday may not have ended.
{{ feature(entity="customer_id") }}
with weekly as (
    select time_bucket(interval 7 day, issued_at, timestamp '2024-01-04') as week, count(*) as n from {{ ref("invoices") }} group by 1
)
select s.customer_id, s.as_of, sum(w.n) as n
from {{ spine() }} s
left join weekly w on w.week < date_trunc('week', s.as_of)
group by all
