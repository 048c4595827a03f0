-- why: A month's total is released thirty days after it starts, a day early in long months.
{{ feature(entity="customer_id") }}
with monthly as (select date_trunc('month', issued_at) as month, sum(amount) as billed from {{ ref("invoices") }} group by 1)
select s.customer_id, s.as_of, sum(m.billed) as closed_billing
from {{ spine() }} s
left join monthly m on m.month + interval 30 day <= s.as_of
group by all
