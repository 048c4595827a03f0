-- why: least() skips NULL, so a pending payment gives as_of either way.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    avg(date_diff('day', i.issued_at, least(i.paid_at, s.as_of))) as capped_days_outstanding
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
group by all
