-- why: list() keeps the NULL of each masked row, so its length counts future invoices.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, len(list(case when i.issued_at < s.as_of then i.amount end order by i.invoice_id)) as n
from {{ spine() }} s
left join {{ ref("invoices") }} i on i.customer_id = s.customer_id
group by all
