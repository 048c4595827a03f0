-- why: coalesce() keeps a payment time that lies after as_of.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    avg(date_diff('day', i.issued_at, coalesce(i.paid_at, s.as_of))) as days_outstanding
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
group by all
