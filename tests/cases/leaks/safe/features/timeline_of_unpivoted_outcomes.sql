-- why: Each branch of the union is stamped with the clock of the outcome that it carries.
{{ feature(entity="customer_id", event_time="issued_at", known_at="happened_at", tie_break=["invoice_id", "kind"]) }}
select customer_id, invoice_id, issued_at, happened_at: paid_at, kind: 1, outcome_note: 'paid by ' || payment_method
from {{ ref("invoices") }}
where paid_at is not null
union all by name
select customer_id, invoice_id, issued_at, kind: 2, happened_at: disputed_at, outcome_note: dispute_reason.upper()
from {{ ref("invoices") }}
where disputed_at is not null
