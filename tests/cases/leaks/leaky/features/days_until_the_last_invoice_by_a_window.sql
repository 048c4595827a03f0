-- why: The last invoice may be yet to come.
{{ feature(entity="customer_id") }}
with marked as (
    select *, max(issued_at) over (partition by customer_id) as edge from {{ ref("invoices") }}
)
select s.customer_id, s.as_of, avg(date_diff('day', m.edge, m.issued_at)) as mean_distance
from {{ spine() }} as s
left join marked as m on m.customer_id = s.customer_id and m.issued_at < s.as_of
group by all
