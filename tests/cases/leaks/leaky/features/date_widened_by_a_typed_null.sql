-- why: The NULL makes the DATE a midnight TIMESTAMP, so it is published during its day.
{{ feature(entity="customer_id", event_time="known", known_at="known", tie_break="ticket_id") }}
select customer_id, ticket_id, coalesce(opened_on, null::timestamp) as known, priority as widened_priority
from {{ ref("tickets") }}
