-- why: COLUMNS only repeats aggregates over invoices already paid.
{{ feature(entity="customer_id") }}
with paid as (
    from {{ spine() }} s
    left join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.paid_at < s.as_of
    select s.*, i.amount, i.days_late
)
from paid
select
    customer_id,
    as_of,
    max(columns('^(amount|days_late)$')) as 'max_paid_\1',
    n_paid: count(amount),
group by all
