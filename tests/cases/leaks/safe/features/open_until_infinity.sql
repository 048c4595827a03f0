-- why: Compared as a time, infinity is later than any as_of.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, count(i.invoice_id) as open_to_infinity
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
    and coalesce(i.paid_at, 'infinity') + interval 1 day >= s.as_of + interval 1 day
group by all
