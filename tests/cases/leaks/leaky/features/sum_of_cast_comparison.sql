-- why: With nothing paid yet, the sum is 0 if a payment will come and NULL if not.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    sum((i.paid_at < s.as_of)::int) as paid_tally
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.issued_at < s.as_of
    and i.issued_at >= s.as_of - interval 14 day
group by all
