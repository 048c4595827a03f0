-- why: The comparison is false when an invoice comes after maturity, and NULL when none ever does.
{{ label(entity="customer_id", horizon="5 days") }}
select s.customer_id, s.as_of, i.issued_at <= s.matures_at as reordered
from {{ spine() }} s
asof left join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.issued_at >= s.as_of
