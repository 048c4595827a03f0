-- why: The header calls a late-loaded row known when it happened.
{{ feature(entity="customer_id", event_time="occurred_at", known_at="occurred_at", tie_break="event_id") }}
select customer_id, event_id, occurred_at, event_type as latest_event_type
from {{ ref("events") }}
