-- why: Rows are bounded by loading and verdicts by their review.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    reviewed: count(*) filter (e.reviewed_at < s.as_of),
    confirmed: count(*) filter (e.reviewed_at < s.as_of and e.is_fraud),
    fraud_log_odds: ln((confirmed + 0.5) / (reviewed - confirmed + 0.5)),
    awaiting_review: count(e.event_id) - reviewed,
    mean_load_lag_hours: avg(datediff('hour', e.occurred_at, e.loaded_at)),
from {{ spine() }} s
left join {{ ref("events") }} e on e.customer_id = s.customer_id and e.loaded_at < s.as_of
group by s.customer_id, s.as_of
