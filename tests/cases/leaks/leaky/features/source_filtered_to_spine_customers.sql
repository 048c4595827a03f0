-- why: The market total covers only customers that other spine rows ask for.
{{ feature(entity="customer_id") }}
with relevant as (
    select * from {{ ref("invoices") }} where customer_id in (select customer_id from {{ spine() }})
)
select s.customer_id, s.as_of, sum(r.amount) as market_total
from {{ spine() }} s
left join relevant r on r.issued_at < s.as_of
group by all
