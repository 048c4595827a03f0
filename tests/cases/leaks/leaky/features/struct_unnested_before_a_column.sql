-- why: The struct gives two columns, so that by its place `latest` is the payment.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, max(i.latest) as latest
from {{ spine() }} as s
left join (
    select customer_id, issued_at, unnest({'one': 1, 'paid': paid_at}), due_at from {{ ref("invoices") }}
) as i(customer_id, issued_at, one, latest)
    on i.customer_id = s.customer_id and i.issued_at < s.as_of
group by all
