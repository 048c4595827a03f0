-- why: The row is published two days after its version was recorded, and looks only at earlier versions.
{{ feature(entity="customer_id", event_time="recorded_at", known_at="reported_at") }}
select customer_id,
       recorded_at,
       recorded_at + interval '2 days' as reported_at,
       ascii(risk_grade) - ascii('A') as reported_notch,
       max(credit_limit) over history as high_credit,
       credit_limit - first_value(credit_limit) over history as change_since_opening
from {{ ref("credit_limits") }}
window history as (partition by customer_id order by recorded_at rows between unbounded preceding and current row)
