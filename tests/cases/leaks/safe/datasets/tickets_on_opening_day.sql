-- why: A DATE known clock supplies as_of, so the allowance applies.
{{ dataset(key="ticket_id", features=["customer_history"]) }}
select ticket_id, customer_id, opened_on as as_of, priority as ticket_priority
from {{ ref("tickets") }}
