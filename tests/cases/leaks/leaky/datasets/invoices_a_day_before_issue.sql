-- why: as_of comes before the row exists.
{{ dataset(key="invoice_id", features=["customer_history"]) }}
select invoice_id, customer_id, issued_at - interval 1 day as as_of, amount as expected_amount
from {{ ref("invoices") }}
