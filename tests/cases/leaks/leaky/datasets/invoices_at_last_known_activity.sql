-- why: as_of falls back to the issue time only for invoices that are never paid.
{{ dataset(key="invoice_id") }}
select invoice_id, customer_id, coalesce(paid_at, issued_at) as as_of
from {{ ref("invoices") }}
