-- why: The next invoice is used only when it falls by maturity.
{{ label(entity="customer_id", horizon="5 days") }}
select s.customer_id, s.as_of, coalesce(i.issued_at <= s.matures_at, false) as reactivated
from {{ spine() }} s
asof left join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.issued_at >= s.as_of
