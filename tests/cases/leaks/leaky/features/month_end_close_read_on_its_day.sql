-- why: last_day is the midnight that starts the month's last day, which is still running.
{{ feature(entity="customer_id") }}
with monthly as (select last_day(issued_at) as month_end, sum(amount) as billed from {{ ref("invoices") }} group by 1)
select s.customer_id, s.as_of, sum(m.billed) as closed_billing
from {{ spine() }} s
left join monthly m on m.month_end <= s.as_of
group by all
