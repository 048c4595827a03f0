-- why: An issued invoice is dropped only if its payment came before as_of.
{{ feature(entity="customer_id") }}
with issued as (
    select s.customer_id, s.as_of, i.invoice_id, i.amount, i.due_at
    from {{ spine() }} s
    join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.issued_at < s.as_of
),
payments as (
    select invoice_id, paid_at from {{ ref("invoices") }} where paid_at is not null
)
select issued.customer_id, issued.as_of, sum(amount) as unpaid_total, min(due_at) < issued.as_of as has_overdue
from issued
anti join payments on payments.invoice_id = issued.invoice_id and payments.paid_at < issued.as_of
group by issued.customer_id, issued.as_of
