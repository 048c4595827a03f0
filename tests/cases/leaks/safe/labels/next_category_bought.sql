-- why: The invoice and its lines are both known by matures_at.
{{ label(entity="customer_id", horizon="2 weeks") }}
with upcoming as (
    select s.customer_id, s.as_of, p.category, sum(l.quantity * p.list_price) as spend
    from {{ spine() }} s
    join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.issued_at >= s.as_of and i.issued_at <= s.matures_at
    join {{ ref("invoice_lines") }} l on l.invoice_id = i.invoice_id and l.added_at <= s.matures_at
    join {{ ref("products") }} p on p.product_id = l.product_id
    group by all
)
select customer_id, as_of, (list(category order by spend desc, category))[1] as next_top_category
from upcoming
group by all
