-- why: Ordering by day makes the rest of the day peers of the current row.
{{ feature(entity="customer_id") }}
with running as (
    select issued_at, sum(amount) over (order by issued_at::date) as total from {{ ref("invoices") }}
)
select s.customer_id, s.as_of, max(r.total) as total
from {{ spine() }} s
left join running r on r.issued_at < s.as_of
group by all
