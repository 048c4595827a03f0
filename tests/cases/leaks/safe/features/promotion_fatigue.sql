-- why: Campaigns count once announced, and their dates are facts.
{{ feature(entity="customer_id") }}
with audience as (
    select spine.*, customers.region_id
    from {{ spine() }} as spine
    left join {{ ref("customers") }} as customers
        on spine.customer_id = customers.customer_id and customers.created_at < spine.as_of
),

exposures as (
    select audience.*, campaigns.campaign_id, campaigns.discount,
        date_diff('day', greatest(campaigns.starts_at, audience.as_of - interval 60 day), least(campaigns.ends_at, audience.as_of)) as days_exposed
    from audience
    left join {{ ref("campaigns") }} as campaigns
        on audience.region_id = campaigns.region_id
        and campaigns.announced_at < audience.as_of
        and campaigns.starts_at < audience.as_of
        and campaigns.ends_at > audience.as_of - interval 60 day
)

select customer_id, as_of, count(campaign_id) as campaigns_60d,
    sum(days_exposed * discount) filter (where campaign_id is not null) as discount_days
from exposures
group by 1, 2
