-- why: Every row that is present replays correctly; the leak is in the missing ones.
{{ dataset(key="invoice_id", features=["customer_history"]) }}
select invoice_id, customer_id, issued_at as as_of
from {{ ref("invoices") }}
where disputed_at is null
