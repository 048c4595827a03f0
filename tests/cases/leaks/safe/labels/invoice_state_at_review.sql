-- why: Each outcome is tested against matures_at before it is read.
{{ label(entity="invoice_id", matures_at="review_at") }}
select
    s.*,
    case
        when i.disputed_at <= s.matures_at then 'disputed: ' || i.dispute_reason
        when i.paid_at <= s.matures_at and i.days_late > 0 then 'paid late'
        when i.paid_at <= s.matures_at then 'paid'
        when i.due_at < s.matures_at then 'overdue'
        else 'open'
    end as state_at_review
from {{ spine() }} s
join {{ ref("invoices") }} i on i.invoice_id = s.invoice_id and i.issued_at <= s.matures_at
