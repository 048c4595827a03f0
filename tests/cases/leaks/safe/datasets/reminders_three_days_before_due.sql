-- why: An invoice is listed if it was issued, and neither paid nor disputed, before the reminder.
{{ dataset(key="invoice_id", features=["customer_history"]) }}
select invoice_id, customer_id, due_at - interval 3 day as as_of, amount
from {{ ref("invoices") }}
where issued_at < as_of
  and (paid_at is null or paid_at >= as_of)
  and (disputed_at is null or disputed_at >= as_of)
