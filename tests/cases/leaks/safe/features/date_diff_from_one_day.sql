-- why: At least one midnight lies between the stamp and as_of.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(i.invoice_id) as invoices_prior_28d
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and date_diff('day', i.issued_at, s.as_of) between 1 and 28
group by all
