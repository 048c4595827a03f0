-- Whether the invoice was still unpaid at the end of its due date. That is known on the due date,
-- so an invoice that is never paid gets a label too.
{{ label(entity="invoice_id", matures_at="due_date") }}
select s.invoice_id, s.as_of, i.invoice_id is null as paid_late
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.invoice_id = s.invoice_id
    and i.paid_date <= s.matures_at
