-- why: An input is part of the spine row and stays in the grouping key.
{{ feature(entity="customer_id", inputs=["requested_amount"]) }}
select
    s.customer_id,
    s.as_of,
    s.requested_amount,
    count(*) filter (where i.amount > s.requested_amount) as larger_invoices,
    s.requested_amount / avg(i.amount) as request_to_mean_ratio
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.issued_at < s.as_of
group by s.customer_id, s.as_of, s.requested_amount
