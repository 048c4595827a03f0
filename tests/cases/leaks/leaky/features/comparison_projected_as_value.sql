-- why: The flag is false for a later payment and NULL for none.
{{ feature(entity="invoice_id") }}
select s.invoice_id, s.as_of, i.paid_at < s.as_of as is_paid
from {{ spine() }} as s
join {{ ref("invoices") }} as i on i.invoice_id = s.invoice_id and i.issued_at < s.as_of
