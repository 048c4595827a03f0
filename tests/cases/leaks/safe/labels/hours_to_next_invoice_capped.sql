-- why: The next invoice is used only if it falls by matures_at.
{{ label(entity="customer_id", horizon="7 days") }}
select
    s.customer_id,
    s.as_of,
    case when nxt.issued_at <= s.matures_at then date_diff('hour', s.as_of, nxt.issued_at) else 168 end as hours_to_next_invoice
from {{ spine() }} s
asof left join {{ ref("invoices") }} nxt on nxt.customer_id = s.customer_id and nxt.issued_at >= s.as_of
