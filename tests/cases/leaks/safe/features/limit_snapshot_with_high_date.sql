-- why: A version is valid from its recording until the next, and a later end looks the same as the sentinel.
{{ feature(entity="customer_id") }}
with limits as (
    select * from {{ ref("credit_limits") }}
),
snapshotted as (
    select
        * exclude (recorded_at, superseded_at),
        recorded_at as dbt_valid_from,
        coalesce(
            lead(recorded_at) over (partition by customer_id order by recorded_at),
            cast('9999-12-31' as timestamp)
        ) as dbt_valid_to
    from limits
),
final as (
    select
        spine.customer_id,
        spine.as_of,
        snapshotted.credit_limit as current_limit,
        coalesce(snapshotted.risk_grade, 'unrated') as current_grade,
        datediff('day', snapshotted.dbt_valid_from, spine.as_of) as version_age_days
    from {{ spine() }} as spine
    left join snapshotted
        on spine.customer_id = snapshotted.customer_id
        and spine.as_of > snapshotted.dbt_valid_from
        and spine.as_of <= snapshotted.dbt_valid_to
)
select * from final
