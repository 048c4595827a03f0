-- why: Being due does not mean that the payment method is known.
{{ feature(entity="customer_id") }}
with masked as (
    select
        s.customer_id,
        s.as_of,
        i.invoice_id,
        i.issued_at,
        case when i.paid_at < s.as_of then i.paid_at end as paid_at,
        if(i.due_at < s.as_of, i.payment_method, null) as method,
        case when i.disputed_at < s.as_of then upper(i.dispute_reason) else 'NONE' end as reason
    from {{ spine() }} s
    left join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.issued_at < s.as_of
)
select
    customer_id,
    as_of,
    count(invoice_id) - count(paid_at) as still_unpaid,
    avg(date_diff('day', issued_at, coalesce(paid_at, as_of))) as days_sales_outstanding,
    count(distinct method) as methods_used,
    sum((reason like 'QUAL%')::int) as quality_disputes
from masked
group by customer_id, as_of
