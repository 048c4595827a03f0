-- why: The text has an offset or none, by whether the invoice is ever paid.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    max(if(i.paid_at is null, (i.issued_at at time zone 'UTC')::varchar, i.issued_at::varchar)) as latest
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
group by all
