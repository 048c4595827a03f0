-- why: A payment still to come is further off than as_of, and least passes over a NULL.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    sum(least(date_diff('day', i.issued_at, i.paid_at), date_diff('day', i.issued_at, s.as_of))) as days_open
from {{ spine() }} as s
join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
group by all
