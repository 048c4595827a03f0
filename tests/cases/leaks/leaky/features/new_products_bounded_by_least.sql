-- why: least() bounds only one of the two clocks.
{{ feature(entity="customer_id") }}
with bought as (
    select s.customer_id, s.as_of, l.product_id, i.issued_at
    from {{ spine() }} s
    join {{ ref("invoices") }} i on i.customer_id = s.customer_id
    join {{ ref("invoice_lines") }} l on l.invoice_id = i.invoice_id
    where least(i.issued_at, l.added_at) < s.as_of
),
fresh as (
    select customer_id, as_of, product_id from bought where issued_at >= date_trunc('month', as_of)
    except
    select customer_id, as_of, product_id from bought where issued_at < date_trunc('month', as_of)
)
select s.customer_id, s.as_of, count(f.product_id) as first_time_products
from {{ spine() }} s
left join fresh f using (customer_id, as_of)
group by all
