-- why: Equal rows make no difference to a timeline.
{{ feature(entity="customer_id", event_time="recorded_at", known_at="recorded_at") }}
select distinct customer_id, recorded_at, risk_grade as distinct_grade
from {{ ref("credit_limits") }}
