-- why: Whether a next invoice exists at all is known only later.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, i.customer_id is null as dormant
from {{ spine() }} s
asof left join {{ ref("invoices") }} i on i.customer_id = s.customer_id and s.as_of <= i.issued_at
