-- why: days_late is published at the time of issue.
{{ feature(entity="customer_id", event_time="issued_at", known_at="issued_at", tie_break="invoice_id") }}
select customer_id, invoice_id, issued_at, days_late as latest_lateness
from {{ ref("invoices") }}
