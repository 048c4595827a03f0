-- why: Each spelling gives the same answer for a NULL and for a later payment.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(i.invoice_id) filter (where (i.paid_at < s.as_of) is not true) as open_by_truth_test,
    count(i.invoice_id) filter (where coalesce(i.paid_at, timestamp '9999-12-31') >= s.as_of) as open_by_sentinel,
    count(i.invoice_id) filter (where coalesce(i.paid_at >= s.as_of, true)) as open_by_default
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
group by all
