-- why: The customer is joined only once created, and churn columns are masked until the churn has passed.
{{ feature(entity="customer_id") }}
with customers as (
    select * from {{ ref("customers") }}
),
regions as (
    select * from {{ ref("regions") }}
),
joined as (
    select spine.*, customers.* exclude (customer_id)
    from {{ spine() }} as spine
    left join customers on spine.customer_id = customers.customer_id and customers.created_at < spine.as_of
),
masked as (
    select * replace (
        case when churned_at < as_of then churned_at end as churned_at,
        case when churned_at < as_of then churn_reason end as churn_reason
    )
    from joined
),
final as (
    select
        masked.customer_id,
        masked.as_of,
        masked.churned_at is not null as has_churned,
        coalesce(masked.churn_reason, 'n/a') as why_churned,
        concat_ws('/', upper(regions.region_name), masked.segment) as territory,
        masked.referred_by is not null as was_referred
    from masked
    left join regions on masked.region_id = regions.region_id
)
select * from final
