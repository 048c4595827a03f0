-- why: The time is cut at maturity, but a later dispute decides the cause.
{{ label(entity="invoice_id", horizon="10 days", event="paid", competing=["disputed"]) }}
select
    s.invoice_id,
    s.as_of,
    least(i.paid_at, i.disputed_at) as ended_at,
    case when i.disputed_at is not null then 'disputed' else 'paid' end as ended_as
from {{ spine() }} as s
join {{ ref("invoices") }} as i
    on i.invoice_id = s.invoice_id
    and least(i.paid_at, i.disputed_at) between s.as_of and s.matures_at
