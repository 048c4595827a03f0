-- why: One cutoff, the spine's latest, serves every row.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(i.invoice_id) as invoices_before_cutoff
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.issued_at < (select max(as_of) from {{ spine() }})
group by all
