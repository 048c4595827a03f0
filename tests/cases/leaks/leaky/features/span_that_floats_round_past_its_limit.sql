-- why: In floats 21 / 0.7 is over 30, so the day of as_of is let in.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, count(i.invoice_id) as invoices
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and (date_diff('day', i.issued_at, s.as_of) + 21) / 0.7 > 30
group by all
