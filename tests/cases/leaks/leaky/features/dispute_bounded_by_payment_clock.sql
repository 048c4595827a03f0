-- why: paid_at says nothing about when dispute_reason was filled in.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(*) filter (where i.dispute_reason = 'price') as paid_price_disputes
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.issued_at < s.as_of
    and i.paid_at < s.as_of
group by all
