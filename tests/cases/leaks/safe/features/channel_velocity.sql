-- why: Earlier requests are read from the source, strictly before as_of.
{{ feature(entity="customer_id", inputs=["channel", "requested_amount"]) }}
select
    s.*,
    count(r.request_id) as earlier_requests,
    count(r.request_id) filter (r.channel = s.channel) as earlier_on_same_channel,
    count(r.request_id) filter (r.as_of >= s.as_of - interval 48 hour) as requests_48h,
    s.requested_amount > coalesce(max(r.requested_amount), 0) as is_largest_request
from {{ spine() }} s
left join {{ ref("requests") }} r on r.customer_id = s.customer_id and r.as_of < s.as_of
group by s.customer_id, s.as_of, s.channel, s.requested_amount
