-- why: An invoice that is never paid appears at issue, and one that will be paid does not.
{{ feature(entity="customer_id", event_time="issued_at", known_at="updated_at", tie_break="invoice_id") }}
select customer_id, invoice_id, issued_at, coalesce(paid_at, issued_at) as updated_at, amount as latest_amount
from {{ ref("invoices") }}
