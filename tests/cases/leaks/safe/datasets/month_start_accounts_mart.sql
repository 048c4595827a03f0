-- why: An account is listed when it was created, and had not yet churned, before the month began.
{{ dataset(key="customer_id") }}
with months as (
    select * from {{ calendar("2024-01-01", "2024-05-01", "1 month") }}
),
customers as (
    select * from {{ ref("customers") }}
),
regions as (
    select * from {{ ref("regions") }}
),
crossed as (
    select months.as_of, customers.*
    from months
    cross join customers
),
final as (
    select crossed.customer_id, crossed.as_of, crossed.segment, regions.region_name
    from crossed
    left join regions on crossed.region_id = regions.region_id
    where crossed.created_at < crossed.as_of
        and coalesce(crossed.churned_at, cast('9999-12-31' as timestamp)) >= crossed.as_of
)
select * from final
