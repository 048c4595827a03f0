-- why: The threshold counts only invoices issued before each month's start.
{{ dataset(key="customer_id", features=["customer_history"]) }}
select i.customer_id, m.as_of, count(*) as invoices_in_60d
from {{ calendar("2024-02-01", "2024-05-01", "1 month") }} m
cross join {{ ref("invoices") }} i
where i.issued_at < m.as_of and i.issued_at >= m.as_of - interval 60 day
group by all
having count(*) >= 8
