-- why: A due date is a fact of an invoice already issued, even when it lies ahead.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of,
    coalesce(sum(i.amount) filter (where i.due_at <= s.as_of + interval 7 day), 0) as due_next_7d,
    coalesce(sum(i.amount), 0) as due_next_30d,
    date_diff('day', s.as_of, min(i.due_at)) as days_to_next_due
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id and i.issued_at < s.as_of
    and i.due_at between s.as_of and s.as_of + interval 30 day
    and not coalesce(i.paid_at < s.as_of, false)
group by s.customer_id, s.as_of
