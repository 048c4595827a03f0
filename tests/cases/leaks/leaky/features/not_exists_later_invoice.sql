-- why: "No later invoice exists" is asked of all time.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    max(i.amount) as final_invoice_amount
from {{ spine() }} as s
join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
where not exists (
    select 1
    from {{ ref("invoices") }} as later
    where later.customer_id = i.customer_id and later.issued_at > i.issued_at
)
group by all
