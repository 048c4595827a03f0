-- why: The last purchase is taken among invoices before each date.
{{ dataset(key="customer_id", features=["last_payment"]) }}
with last_purchase as (
    select invoices.customer_id, weeks.as_of, max(invoices.issued_at) as last_purchase_at
    from {{ calendar("2024-02-05", "2024-05-13", "7 days") }} as weeks
    inner join {{ ref("invoices") }} as invoices on invoices.issued_at < weeks.as_of
    group by 1, 2
)

select customer_id, as_of, date_diff('day', last_purchase_at, as_of) as days_lapsed
from last_purchase
where days_lapsed between 10 and 90
