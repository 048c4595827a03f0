-- why: The anti join removes only products on lines and invoices known before the row's as_of.
{{ feature(entity="customer_id") }}
with bought as (
    from {{ spine() }}
    join {{ ref("invoices") }} using (customer_id)
    join {{ ref("invoice_lines") }} using (invoice_id)
    select customer_id, as_of, product_id
    where issued_at < as_of and added_at < as_of and issued_at > as_of - to_days(14)
),
shelf as (from {{ spine() }} cross join {{ ref("products") }})
from shelf
anti join bought using (customer_id, as_of, product_id)
select
    customer_id,
    as_of,
    count() as products_not_bought,
    format('{}:{}', min(category), max(list_price)) as upsell_hint,
group by all
