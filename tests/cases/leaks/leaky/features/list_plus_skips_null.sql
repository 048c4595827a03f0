-- why: Adding lists passes over a NULL, so the lateness is read whether or not it is paid.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, sum(list_sum([i.days_late] + case when i.paid_at < s.as_of then [1] end)) as listed
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
group by all
