-- why: Both endings are cut at matures_at before the first is chosen.
{{ label(entity="invoice_id", horizon="30 days", event="paid", competing=["disputed"]) }}
with endings as (
    select invoice_id, paid_at as ended_at, 'paid' as ended_as from {{ ref("invoices") }}
    union all
    select invoice_id, disputed_at, 'disputed' from {{ ref("invoices") }}
)
select s.invoice_id, s.as_of, e.ended_at, e.ended_as
from {{ spine() }} s
left join endings e on e.invoice_id = s.invoice_id and e.ended_at <= s.matures_at
qualify row_number() over (partition by s.invoice_id, s.as_of order by e.ended_at, e.ended_as) = 1
