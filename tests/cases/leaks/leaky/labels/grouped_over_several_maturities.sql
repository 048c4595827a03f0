-- why: Every row looks as far as the latest maturity among its customer's requests.
{{ label(entity="customer_id", matures_at="review_at") }}
with latest as (select customer_id, max(matures_at) as matures_at from {{ spine() }} group by 1)
select s.customer_id, s.as_of, count(distinct i.invoice_id) as n
from {{ spine() }} s
left join latest m on m.customer_id = s.customer_id
left join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.issued_at between s.as_of and m.matures_at
group by all
