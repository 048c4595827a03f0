-- why: A customer is listed for invoices issued, due and unpaid before each date.
{{ dataset(key="customer_id", features=["customer_history", "last_payment"]) }}
select i.customer_id, c.as_of, count(*) as overdue_invoices, sum(i.amount) as overdue_amount
from {{ calendar("2024-02-01", "2024-04-30", "14 days") }} as c
join {{ ref("invoices") }} as i on i.issued_at < c.as_of and i.due_at < c.as_of and (i.paid_at is null or i.paid_at >= c.as_of)
group by 1, 2
having sum(i.amount) > 100
