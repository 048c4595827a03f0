-- why: greatest() skips NULL, so a later dispute hides a row that was already visible.
{{ feature(entity="customer_id", event_time="issued_at", known_at="updated_at", tie_break="invoice_id") }}
select customer_id, invoice_id, issued_at, greatest(paid_at, disputed_at) as updated_at, amount as last_updated_amount
from {{ ref("invoices") }}
