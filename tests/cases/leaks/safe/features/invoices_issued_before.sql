-- why: The known clock is strictly before as_of and only facts are read.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(i.invoice_id) as issued_count,
    sum(i.amount) as issued_amount,
    date_diff('day', max(i.issued_at), s.as_of) as days_since_issue
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.issued_at < s.as_of
group by s.customer_id, s.as_of
