-- why: The buckets last a day, and the bound waits only an hour.
{{ feature(entity=[]) }}
with hourly as (
    select time_bucket(interval '1 day', issued_at) as hr, count(*) as n, sum(amount) as volume
    from {{ ref("invoices") }}
    group by hr
)
select s.as_of, coalesce(sum(h.n), 0) as market_invoices_72h, sum(h.volume) as market_volume_72h
from {{ spine() }} s
left join hourly h on h.hr + interval '1 hour' <= s.as_of and h.hr >= s.as_of - interval '72 hours'
group by s.as_of
