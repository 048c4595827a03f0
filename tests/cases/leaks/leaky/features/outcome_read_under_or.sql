-- why: A past dispute admits the row, and its later payment is then read.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    avg(i.days_late) as actioned_lateness
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and (i.paid_at < s.as_of or i.disputed_at < s.as_of)
group by all
