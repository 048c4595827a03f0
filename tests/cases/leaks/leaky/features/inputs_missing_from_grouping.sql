-- why: With inputs, (customer_id, as_of) repeats in the spine and the sum doubles.
{{ feature(entity="customer_id", inputs=["requested_amount"]) }}
with billing as (
    select s.customer_id, s.as_of, sum(i.amount) as amount
    from {{ spine() }} as s
    join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
    group by all
)

select
    s.customer_id,
    s.as_of,
    s.requested_amount,
    s.requested_amount / b.amount as request_share_of_billing
from {{ spine() }} as s
left join billing as b using (customer_id, as_of)
