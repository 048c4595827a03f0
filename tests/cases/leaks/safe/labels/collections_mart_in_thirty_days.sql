-- why: Only payments made between as_of and maturity are summed.
{{ label(entity="customer_id", horizon="30 days") }}
with spine as (
    select * from {{ spine() }}
),
payments as (
    select customer_id, paid_at, amount from {{ ref("invoices") }} where paid_at is not null
),
aggregated as (
    select spine.customer_id, spine.as_of, sum(payments.amount) as collected
    from spine
    inner join payments
        on spine.customer_id = payments.customer_id
        and payments.paid_at between spine.as_of and spine.matures_at
    group by 1, 2
),
final as (
    select spine.customer_id, spine.as_of, coalesce(aggregated.collected, 0) as collected_30d
    from spine
    left join aggregated using (customer_id, as_of)
)
select * from final
