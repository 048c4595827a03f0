-- why: A customer is in the cohort from creation until churn.
{{ dataset(key="customer_id", features=["customer_history"]) }}
select c.customer_id, k.as_of, c.segment as cohort_segment
from {{ calendar("2024-01-01", "2024-04-29", "7 days") }} as k
join {{ ref("customers") }} as c
    on c.created_at < k.as_of
    and (c.churned_at is null or c.churned_at >= k.as_of)
