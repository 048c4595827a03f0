-- why: Survivorship: a row exists only if a payment will come.
{{ dataset(key="invoice_id", features=["customer_history"]) }}
select invoice_id, customer_id, issued_at as as_of
from {{ ref("invoices") }}
where paid_at is not null
