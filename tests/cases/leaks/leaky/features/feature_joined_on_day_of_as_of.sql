-- why: The feature is read at every as_of of that day, including other rows'.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, sum(h.resolved_invoices) as resolved
from {{ spine() }} s
left join {{ ref("customer_history") }} h on h.customer_id = s.customer_id and h.as_of::date = s.as_of::date
group by all
