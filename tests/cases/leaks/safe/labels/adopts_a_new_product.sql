-- why: Lines and invoices both stop at maturity.
{{ label(entity="customer_id", horizon="14 days") }}
with first_bought as (
    select spine.customer_id, spine.as_of, lines.product_id, min(lines.added_at) as first_added_at
    from {{ spine() }} as spine
    inner join {{ ref("invoices") }} as invoices on spine.customer_id = invoices.customer_id and invoices.issued_at <= spine.matures_at
    inner join {{ ref("invoice_lines") }} as lines on invoices.invoice_id = lines.invoice_id and lines.added_at <= spine.matures_at
    group by 1, 2, 3
)

select spine.customer_id, spine.as_of, count(first_bought.product_id) > 0 as adopted
from {{ spine() }} as spine
left join first_bought on spine.customer_id = first_bought.customer_id and spine.as_of = first_bought.as_of
    and first_bought.first_added_at >= spine.as_of
group by 1, 2
