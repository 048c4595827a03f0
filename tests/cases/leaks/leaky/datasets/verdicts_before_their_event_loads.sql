-- why: A review can be stamped before its row is loaded, and the next day is not always late enough.
{{ dataset(key="event_id") }}
select event_id, customer_id, reviewed_at + interval 1 day as as_of, is_fraud
from {{ ref("events") }}
where reviewed_at is not null
