-- why: The frame looks back over whole days, and the ASOF join stops before the day of as_of.
{{ feature(entity="customer_id") }}
with daily as (
    select customer_id, opened_on as ds, count(*) as opened, min(priority) as top_priority
    from {{ ref("tickets") }}
    group by all
),
rolling as (
    select
        customer_id,
        ds,
        sum(opened) over last_month as tickets_30d,
        min(top_priority) over last_month as top_priority_30d,
        sum(opened) over (partition by customer_id, date_trunc('month', ds) order by ds) as tickets_mtd
    from daily
    window last_month as (partition by customer_id order by ds range between interval 29 days preceding and current row)
),
keyed as (select customer_id, as_of, as_of::date as ds from {{ spine() }})
select k.customer_id, k.as_of, r.* exclude (customer_id, ds)
from keyed k
asof left join rolling r on r.customer_id = k.customer_id and k.ds > r.ds
