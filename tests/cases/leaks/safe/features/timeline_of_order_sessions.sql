-- why: Each row holds facts of one event, known when it was loaded.
{{ feature(entity="customer_id", event_time="occurred_at", known_at="loaded_at", tie_break="event_id", ttl="60 days") }}
select customer_id, event_id, occurred_at, loaded_at, seconds // 60 as order_minutes, dayname(occurred_at) as order_day,
  count(*) over (partition by customer_id order by loaded_at) as orders_loaded
from {{ ref("events") }} where event_type = 'order'
