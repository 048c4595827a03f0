-- why: The activity window is closed at both ends.
{{ dataset(key="customer_id", features=["customer_history"]) }}
select distinct i.customer_id, k.as_of
from {{ calendar("2024-01-01", "2024-04-29", "7 days") }} as k
join {{ ref("invoices") }} as i on i.issued_at >= k.as_of - interval 14 day and i.issued_at < k.as_of
