-- why: A payment after maturity and no payment both give zero.
{{ label(entity="invoice_id", matures_at="review_at") }}
select s.invoice_id, s.as_of, s.matures_at,
case when i.paid_at is null then 0
     when i.paid_at > s.matures_at then 0
     else 1 end as was_paid
from {{ spine() }} s
left join {{ ref("invoices") }} i on s.invoice_id = i.invoice_id
