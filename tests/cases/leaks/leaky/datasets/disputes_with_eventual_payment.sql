-- why: The comparison is false for a later payment and NULL for none, which tells them apart.
{{ dataset(key="invoice_id", features=["customer_history"]) }}
select
    invoice_id,
    customer_id,
    disputed_at as as_of,
    dispute_reason as raised_for,
    paid_at < disputed_at as already_paid
from {{ ref("invoices") }}
where disputed_at is not null
