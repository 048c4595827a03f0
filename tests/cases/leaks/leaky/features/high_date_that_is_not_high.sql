-- why: The sentinel lies before some values of as_of, where an unpaid invoice and one paid later then differ.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, count(i.invoice_id) as open_invoices
from {{ spine() }} s
left join {{ ref("invoices") }} i
    on i.customer_id = s.customer_id and i.issued_at < s.as_of
    and coalesce(i.paid_at, timestamp '2024-03-01') >= s.as_of
group by all
