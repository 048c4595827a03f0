-- why: The window ends at as_of plus the declared horizon.
{{ label(entity="customer_id", horizon="14 days") }}
select s.customer_id, s.as_of, coalesce(sum(i.amount), 0) as spend_next_14d
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.issued_at >= s.as_of
    and i.issued_at <= s.as_of + interval 14 day
group by all
