-- why: Invoices, the customer and the matching campaigns are all known before as_of.
{{ feature(entity="customer_id") }}
with orders as (
    select spine.customer_id, spine.as_of, invoices.amount,
        exists (
            select 1 from {{ ref("campaigns") }} as campaigns
            where campaigns.region_id = customers.region_id
                and campaigns.announced_at < spine.as_of
                and invoices.issued_at between campaigns.starts_at and campaigns.ends_at
        ) as on_promotion
    from {{ spine() }} as spine
    inner join {{ ref("customers") }} as customers on spine.customer_id = customers.customer_id
    inner join {{ ref("invoices") }} as invoices on spine.customer_id = invoices.customer_id
    where customers.created_at < spine.as_of and invoices.issued_at < spine.as_of
)

select customer_id, as_of, sum(if(on_promotion, amount, 0)) / sum(amount) as promoted_share
from orders
group by 1, 2
