-- why: The query looks 30 days ahead and the header declares 14.
{{ label(entity="customer_id", horizon="14 days") }}
select s.customer_id, s.as_of, coalesce(sum(i.amount), 0) as spend_next_30d
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.issued_at >= s.as_of
    and i.issued_at <= s.as_of + interval 30 day
group by all
