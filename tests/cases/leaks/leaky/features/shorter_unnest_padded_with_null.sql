-- why: The shorter list is padded with a NULL, and that window has no bound.
{{ feature(entity="customer_id") }}
with windows as (select unnest([7, 30]) as days, unnest(['week', 'month', 'ever']) as name)
select s.customer_id, s.as_of, count(i.invoice_id) filter (where w.name = 'ever') as invoices_ever
from {{ spine() }} as s
cross join windows as w
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and (w.days is null or (i.issued_at < s.as_of and i.issued_at >= s.as_of - w.days * interval 1 day))
group by all
