-- why: A review can be stamped before its event is loaded.
{{ feature(entity="customer_id", event_time="occurred_at", known_at="verdict_at", tie_break="event_id") }}
select customer_id, event_id, occurred_at, greatest(occurred_at, reviewed_at) as verdict_at, is_fraud as last_reviewed_was_fraud
from {{ ref("events") }}
where reviewed_at is not null
