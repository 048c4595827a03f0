-- why: Each CASE arm reads an outcome clock only through a strict comparison.
{{ feature(entity="invoice_id") }}
select
    s.invoice_id,
    s.as_of,
    case
        when i.paid_at < s.as_of then 'paid'
        when i.disputed_at < s.as_of then 'disputed'
        when i.due_at < s.as_of then 'overdue'
        else 'open'
    end as invoice_status
from {{ spine() }} as s
join {{ ref("invoices") }} as i on i.invoice_id = s.invoice_id and i.issued_at < s.as_of
