-- why: epoch() of infinity is NULL, so only invoices that will be paid are counted.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, count(i.invoice_id) as open_by_epoch
from {{ spine() }} as s
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
    and epoch(coalesce(i.paid_at, 'infinity')) >= epoch(s.as_of)
group by all
