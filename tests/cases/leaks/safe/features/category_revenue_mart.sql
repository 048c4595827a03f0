-- why: Lines and invoices are enriched row by row, and both clocks are bounded at the spine.
{{ feature(entity="customer_id") }}
{% set categories = ["service", "hardware"] %}
with spine as (select * from {{ spine() }}),
lines as (select * from {{ ref("invoice_lines") }}),
invoices as (select * from {{ ref("invoices") }}),
products as (select * from {{ ref("products") }}),
enriched as (
    select
        invoices.customer_id,
        products.category,
        lines.quantity * products.list_price as line_value,
        greatest(lines.added_at, invoices.issued_at) as available_at
    from lines
    left join invoices on lines.invoice_id = invoices.invoice_id
    left join products on lines.product_id = products.product_id
),
pivoted as (
    select
        spine.customer_id,
        spine.as_of,
        {% for category in categories %}
        sum(case when enriched.category = '{{ category }}' then enriched.line_value else 0 end) as {{ category }}_value,
        {% endfor %}
        count(distinct enriched.category) as categories_bought
    from spine
    left join enriched on spine.customer_id = enriched.customer_id and enriched.available_at < spine.as_of
    group by 1, 2
),
final as (select * from pivoted)
select * from final
