-- why: A verdict is published at the later of loading and review, and unreviewed events are left out.
{{ feature(entity="customer_id", event_time="occurred_at", known_at="verdict_at", tie_break="event_id") }}
select customer_id, event_id, occurred_at, greatest(loaded_at, reviewed_at) as verdict_at, is_fraud as last_reviewed_was_fraud
from {{ ref("events") }}
where reviewed_at is not null
