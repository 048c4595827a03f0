-- why: The day of the week is that of a known row.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, avg((extract(dow from i.issued_at) in [0, 6])::int) as weekend_share
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
group by all
