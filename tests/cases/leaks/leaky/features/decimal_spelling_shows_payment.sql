-- why: The two literals differ as text.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, max(case when i.paid_at is null then 1.0::varchar else 1.00::varchar end) as spelt
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
group by all
