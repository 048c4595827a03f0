-- why: The lookup has no time condition, but its key comes from an invoice already issued and only facts are read.
{{ feature(entity="customer_id") }}
with pick as (
    select s.customer_id, s.as_of, i.invoice_id as biggest_id
    from {{ spine() }} s
    join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.issued_at < s.as_of
    qualify row_number() over (partition by s.customer_id, s.as_of order by i.amount desc, i.invoice_id) = 1
)
select
    pick.customer_id,
    pick.as_of,
    d.amount as biggest_amount,
    date_diff('day', d.issued_at, d.due_at) as biggest_terms_days
from pick
left join {{ ref("invoices") }} d on d.invoice_id = pick.biggest_id
