-- why: OR binds last, so its second arm escapes the issue bound and the key.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    sum(i.amount) as receivable_amount
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.issued_at < s.as_of
    and i.paid_at is null or i.paid_at >= s.as_of
group by all
