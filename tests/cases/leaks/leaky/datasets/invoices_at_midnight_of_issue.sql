-- why: Cutting as_of to a date moves it before the row was known.
{{ dataset(key="invoice_id") }}
select invoice_id, customer_id, issued_at::date as as_of, amount
from {{ ref("invoices") }}
