-- why: Each version is published when it was recorded.
{{ feature(entity="customer_id", event_time="effective_at", known_at="recorded_at") }}
select customer_id, effective_at, recorded_at, risk_grade as latest_grade
from {{ ref("credit_limits") }}
