-- why: Each invoice is compared with a limit recorded no later than its issue.
{{ feature(entity="customer_id", event_time="issued_at", known_at="issued_at", tie_break="invoice_id") }}
select i.customer_id, i.invoice_id, i.issued_at, i.amount / l.credit_limit as last_share_of_limit, l.risk_grade as grade_at_last_invoice
from {{ ref("invoices") }} i
asof left join {{ ref("credit_limits") }} l on l.customer_id = i.customer_id and l.recorded_at <= i.issued_at
