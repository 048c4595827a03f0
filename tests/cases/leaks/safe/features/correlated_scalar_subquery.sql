-- why: The bound sits inside the correlated subquery.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    (
        select max(i.amount)
        from {{ ref("invoices") }} as i
        where i.customer_id = s.customer_id and i.issued_at < s.as_of
    ) as largest_invoice
from {{ spine() }} as s
