-- why: paid_at is null means never paid, not unpaid at as_of.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    sum(i.amount) as unpaid_amount
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.issued_at < s.as_of
    and i.paid_at is null
group by all
