-- why: Each landmark is after creation, and only an earlier churn removes the customer.
{{ dataset(key="customer_id", features=["customer_history"]) }}
with landmarks as (
    {% for days in [14, 45, 90] %}
    select customer_id, created_at + interval {{ days }} day as as_of, {{ days }} as landmark_days, churned_at
    from {{ ref("customers") }}
    {{ "union all" if not loop.last }}
    {% endfor %}
)
select * exclude (churned_at)
from landmarks
where churned_at is null or churned_at >= as_of
