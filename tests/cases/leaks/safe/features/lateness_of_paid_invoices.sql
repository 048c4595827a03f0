-- why: The outcome is read only after its own clock has passed.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    avg(i.days_late) as mean_days_late,
    count(distinct i.payment_method) as payment_methods_used,
    count(i.invoice_id) > 0 as has_paid_before
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.issued_at < s.as_of
    and i.paid_at < s.as_of
group by all
