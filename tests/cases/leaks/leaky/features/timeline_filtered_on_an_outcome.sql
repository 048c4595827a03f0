-- why: The values are facts, but which rows exist depends on later disputes.
{{ feature(entity="customer_id", event_time="issued_at", known_at="issued_at", tie_break="invoice_id") }}
select customer_id, invoice_id, issued_at, amount as latest_undisputed_amount
from {{ ref("invoices") }}
where disputed_at is null
