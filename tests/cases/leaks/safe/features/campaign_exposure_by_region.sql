-- why: Only announced campaigns count, and their start and end are facts.
{{ feature(entity="customer_id") }}
with located as (
    select s.*, c.region_id
    from {{ spine() }} s
    left join {{ ref("customers") }} c on c.customer_id = s.customer_id and s.as_of > c.created_at
),
announced as (
    select l.customer_id, l.as_of, k.starts_at, k.ends_at, k.discount
    from located l
    left join {{ ref("campaigns") }} k on k.region_id = l.region_id and k.announced_at < l.as_of
)
select
    customer_id,
    as_of,
    max(discount) filter (where as_of between starts_at and ends_at) as live_discount,
    min(date_diff('hour', as_of, starts_at)) filter (where starts_at > as_of) as hours_to_next_campaign,
    sum(greatest(0, epoch(least(ends_at, as_of)) - epoch(greatest(starts_at, as_of - interval 30 day))) / 86400) filter (where discount is not null) as promo_days_30d
from announced
group by all
