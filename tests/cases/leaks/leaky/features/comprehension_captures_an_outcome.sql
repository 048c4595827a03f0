-- why: The comprehension's filter reads days_late of invoices that are still unpaid.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, max(len([d for d in [0, 7, 14] if days_late > d])) as worst_bucket
from {{ spine() }} s
left join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.issued_at < s.as_of
group by all
