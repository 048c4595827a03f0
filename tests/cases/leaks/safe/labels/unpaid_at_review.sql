-- why: The payment is looked for only up to matures_at, inclusive.
{{ label(entity="invoice_id", matures_at="review_at") }}
select s.invoice_id, s.as_of, s.matures_at, i.invoice_id is null as unpaid_when_reviewed
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.invoice_id = s.invoice_id and i.paid_at <= s.matures_at
