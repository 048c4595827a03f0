-- why: as_of is the dispute's clock, so the row and its reason are visible, and payment is tested strictly before it.
{{ dataset(key="invoice_id", features=["customer_history"]) }}
select
    invoice_id,
    customer_id,
    disputed_at as as_of,
    dispute_reason as raised_for,
    coalesce(paid_at < disputed_at, false) as already_paid
from {{ ref("invoices") }}
where disputed_at is not null
