-- why: The allowance covers one row, but the self-join reads others issued at that instant.
{{ dataset(key="invoice_id") }}
select a.invoice_id, a.customer_id, a.issued_at as as_of, count(b.invoice_id) as batch_size
from {{ ref("invoices") }} a
left join {{ ref("invoices") }} b on b.issued_at = a.issued_at
group by all
