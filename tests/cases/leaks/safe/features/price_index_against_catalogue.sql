-- why: The all-time averages are over a static table, and the lines are bounded.
{{ feature(entity="invoice_id") }}
with catalogue as (
    select
        product_id,
        list_price / avg(list_price) over (partition by category) as price_index,
        ntile(3) over (order by list_price, product_id) as price_tier
    from {{ ref("products") }}
)
select
    s.invoice_id,
    s.as_of,
    sum(c.price_index * l.quantity) / sum(l.quantity) as basket_price_index,
    max(c.price_tier) as top_price_tier,
    count(distinct l.product_id) / (select count(*) from {{ ref("products") }}) as catalogue_coverage
from {{ spine() }} s
left join {{ ref("invoice_lines") }} l on l.invoice_id = s.invoice_id and l.added_at < s.as_of
left join catalogue c on c.product_id = l.product_id
group by all
