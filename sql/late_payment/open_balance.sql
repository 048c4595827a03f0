-- What the customer owed at as_of. An invoice is open if it had not been paid by then, whatever happened later.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(i.invoice_id) as open_invoices,
    count(i.invoice_id) filter (where i.due_date < s.as_of) as overdue_invoices,
    coalesce(sum(i.amount), 0) as open_amount
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.issue_date < s.as_of
    and {{ still_open("i.paid_date") }}
group by all
