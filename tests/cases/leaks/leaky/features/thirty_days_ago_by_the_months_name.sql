-- why: Thirty days before the 31st lies in the same month, which is not over.
{{ feature(entity="customer_id") }}
with monthly as (
    select customer_id, strftime(issued_at, '%Y-%m') as month, sum(amount) as billed from {{ ref("invoices") }} group by all
)
select s.customer_id, s.as_of, m.billed
from {{ spine() }} as s
left join monthly as m on m.customer_id = s.customer_id and m.month = strftime(s.as_of - interval 30 day, '%Y-%m')
