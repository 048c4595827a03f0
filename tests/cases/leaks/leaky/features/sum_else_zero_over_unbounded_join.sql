-- why: If every known amount is NULL, a later invoice turns `total_paid` from NULL into 0.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of,
sum(case when i.issued_at < s.as_of then 1 else 0 end) as num_invoices,
sum(case when i.paid_at < s.as_of then i.amount else 0 end) as total_paid,
max(case when i.disputed_at < s.as_of then 1 else 0 end) as ever_disputed,
max(case when i.issued_at < s.as_of then i.issued_at end) as last_invoice_time
from {{ spine() }} s
left join {{ ref("invoices") }} i on s.customer_id = i.customer_id
group by s.customer_id, s.as_of
