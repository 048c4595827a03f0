-- why: Each checkpoint is a positive number of days after issue, and only earlier payments remove it.
{{ dataset(key="invoice_id") }}
with checkpoints as (
    from {{ ref("invoices") }}, unnest([3, 10, 20]) as t(age_days)
    select *, issued_at + to_days(age_days) as as_of
    where amount > 750
)
from checkpoints
select invoice_id, customer_id, as_of, age_days, amount
where not coalesce(paid_at < as_of, false)
