-- why: Nothing says that review_at is ten days or more after as_of.
{{ label(entity="customer_id", matures_at="review_at") }}
select s.customer_id, s.as_of, s.matures_at, count(i.invoice_id) as payments_next_10d
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.paid_at >= s.as_of
    and i.paid_at < s.as_of + interval 10 day
group by all
