-- why: The trimming threshold comes from all time.
{{ dataset(key="invoice_id", features=["customer_history"]) }}
select invoice_id, customer_id, issued_at as as_of
from {{ ref("invoices") }} as i
where i.amount <= (select quantile_cont(amount, 0.75) from {{ ref("invoices") }} as peer where peer.customer_id = i.customer_id)
