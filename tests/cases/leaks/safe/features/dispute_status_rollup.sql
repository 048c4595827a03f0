-- why: Each status is assigned from stamps before as_of only.
{{ feature(entity="customer_id") }}
with statuses as (
    select s.customer_id, s.as_of, i.invoice_id, i.amount,
        case
            when i.paid_at < s.as_of and i.disputed_at < i.paid_at then 'settled_after_dispute'
            when i.paid_at < s.as_of then 'settled'
            when i.disputed_at < s.as_of then 'in_dispute'
            when i.due_at < s.as_of then 'overdue'
            else 'current'
        end as status
    from {{ spine() }} as s
    left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
)
select customer_id, as_of,
    count(invoice_id) filter (where status = 'settled_after_dispute') as resolved_disputes,
    sum(amount) filter (where status = 'in_dispute') as amount_in_dispute,
    sum(amount) filter (where status in ('overdue', 'current')) as collectable
from statuses
group by 1, 2
