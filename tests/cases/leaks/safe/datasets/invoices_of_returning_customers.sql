-- why: Only strictly earlier invoices decide who is in.
{{ dataset(key="invoice_id", features=["customer_history"]) }}
select i.invoice_id, i.customer_id, i.issued_at as as_of
from {{ ref("invoices") }} as i
where exists (
    select 1 from {{ ref("invoices") }} as earlier where earlier.customer_id = i.customer_id and earlier.issued_at < i.issued_at
)
