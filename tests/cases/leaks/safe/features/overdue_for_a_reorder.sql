-- why: Gaps look back from each invoice, and only issued invoices are averaged.
{{ feature(entity="customer_id") }}
with gaps as (
  select customer_id, issued_at,
    date_diff('hour', lag(issued_at) over (partition by customer_id order by issued_at, invoice_id), issued_at) / 24 as gap
  from {{ ref("invoices") }}
)
select s.customer_id, s.as_of, median(gap) as usual_gap,
  date_diff('hour', max(issued_at), s.as_of) / 24 as silence,
  silence > 2 * usual_gap as lapsing
from {{ spine() }} s left join gaps g on g.customer_id = s.customer_id and g.issued_at < s.as_of
group by s.customer_id, s.as_of
