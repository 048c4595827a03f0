-- why: Customers are scheduled before they exist.
{{ dataset(key="customer_id", features=["customer_history"]) }}
select c.customer_id, k.as_of
from {{ calendar("2024-01-01", "2024-04-29", "7 days") }} as k
cross join {{ ref("customers") }} as c
