-- why: Without the year, the same month of a later year matches too.
{{ feature(entity="customer_id") }}
with monthly as (
    select customer_id, year(issued_at) as y, month(issued_at) as m, sum(amount) as billed
    from {{ ref("invoices") }}
    group by all
)
select s.customer_id, s.as_of, sum(r.billed) as billed
from {{ spine() }} as s
left join monthly as r
    on r.customer_id = s.customer_id
    and r.m = month(s.as_of - interval 1 month)
group by all
