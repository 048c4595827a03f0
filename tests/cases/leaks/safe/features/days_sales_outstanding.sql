-- why: Receivables and sales both come from invoices issued before as_of, and a later payment counts as none.
{{ feature(entity="customer_id") }}
with receivables as (
    select s.customer_id, s.as_of, sum(i.amount) as open_amount
    from {{ spine() }} as s
    left join {{ ref("invoices") }} as i
        on s.customer_id = i.customer_id and i.issued_at < s.as_of and (i.paid_at >= s.as_of or i.paid_at is null)
    group by 1, 2
),
sales as (
    select s.customer_id, s.as_of, sum(i.amount) as sales_60d
    from {{ spine() }} as s
    left join {{ ref("invoices") }} as i
        on s.customer_id = i.customer_id and i.issued_at >= s.as_of - interval '60 days' and i.issued_at < s.as_of
    group by 1, 2
)
select r.customer_id, r.as_of, round(60 * coalesce(r.open_amount, 0) / nullif(sales.sales_60d, 0), 1) as dso
from receivables as r
left join sales on r.customer_id = sales.customer_id and r.as_of = sales.as_of
