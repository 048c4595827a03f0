-- why: The event is loaded and reviewed by matures_at.
{{ label(entity="customer_id", horizon="20 days") }}
select
    customer_id,
    as_of,
    (
        select count(*)
        from {{ ref("events") }} e
        where e.customer_id = s.customer_id
          and e.occurred_at >= s.as_of
          and e.occurred_at < s.as_of + interval 7 day
          and e.loaded_at <= s.matures_at
          and e.reviewed_at <= s.matures_at
          and e.is_fraud
    ) > 0 as fraud_next_week
from {{ spine() }} s
