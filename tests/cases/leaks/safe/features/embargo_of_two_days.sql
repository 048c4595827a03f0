-- why: A positive lag makes even <= strictly earlier than as_of.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(i.invoice_id) as settled_in_count
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.issued_at + interval 2 day <= s.as_of
group by all
