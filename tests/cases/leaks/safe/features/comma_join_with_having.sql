-- why: The WHERE clause bounds the invoices before they are grouped.
{{ feature(entity="customer_id") }}
Select a.customer_id, a.as_of, Count(*) as "Number Of Invoices", Round(Avg(b.amount), 2) as "Average Amount"
From {{ spine() }} a, {{ ref("invoices") }} b
Where a.customer_id = b.customer_id
And (a.as_of > b.issued_at)
And 1 = 1
Group By a.customer_id, a.as_of
Having Count(*) >= 2
Order By a.customer_id, a.as_of;
