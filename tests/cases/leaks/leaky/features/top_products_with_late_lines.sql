-- why: A line can be added after as_of to an invoice issued before it.
{{ feature(entity="customer_id") }}
with items as (
    select i.customer_id, i.issued_at, l.added_at, l.product_id, l.quantity * p.list_price as line_value
    from {{ ref("invoices") }} i
    join {{ ref("invoice_lines") }} l using (invoice_id)
    left join {{ ref("products") }} p using (product_id)
),
per_product as (
    select s.customer_id, s.as_of, t.product_id, sum(t.line_value) as spend
    from {{ spine() }} s
    join items t on t.customer_id = s.customer_id and t.issued_at < s.as_of
    group by all
),
ranked as (
    select *, row_number() over (partition by customer_id, as_of order by spend desc, product_id) as rk
    from per_product
)
select
    customer_id,
    as_of,
    string_agg(product_id::varchar, '>' order by rk) as top3_products,
    max(case when rk = 1 then spend end) as top_product_spend
from ranked
where rk <= 3
group by all
