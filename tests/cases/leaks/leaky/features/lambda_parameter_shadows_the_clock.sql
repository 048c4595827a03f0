-- why: The lambda's parameter is named like the clock but holds the due date less sixty days.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of,
    sum(len(list_filter([i.due_at - interval 60 day], lambda issued_at: issued_at < s.as_of))) as n
from {{ spine() }} s
left join {{ ref("invoices") }} i on i.customer_id = s.customer_id
group by all
