-- why: A positive age in seconds puts the earlier request strictly before as_of.
{{ feature(entity="customer_id") }}
with pairs as (
    select s.customer_id, s.as_of, r.requested_amount as amt, r.channel as via,
           epoch(s.as_of) - epoch(r.as_of) as age_s
    from {{ spine() }} s
    left join {{ ref("requests") }} r
        on r.customer_id = s.customer_id and epoch(s.as_of) - epoch(r.as_of) between 1 and 30 * 86400
)
select
    customer_id, as_of,
    count(*) filter (where age_s <= 86400) as requests_24h,
    count(*) filter (where amt % 10 = 0) as round_requests_30d,
    count(distinct via) as channels_30d,
    min(age_s) as seconds_since_request
from pairs
group by all
