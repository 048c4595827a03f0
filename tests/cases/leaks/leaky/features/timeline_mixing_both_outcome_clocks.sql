-- why: The row is published at the first of two outcomes, but holds the payment's lateness.
{{ feature(entity="customer_id", event_time="issued_at", known_at="resolved_at", tie_break="invoice_id") }}
select customer_id, invoice_id, issued_at, least(paid_at, disputed_at) as resolved_at, days_late as lateness
from {{ ref("invoices") }}
