-- why: Events count only once loaded.
{{ feature(entity="customer_id") }}
with ev as (
  select customer_id, as_of, occurred_at::date as d
  from {{ spine() }} join {{ ref("events") }} using (customer_id)
  where loaded_at < as_of and date_diff('day', occurred_at, as_of) between 0 and 27
)
select customer_id, as_of,
  count(distinct d) as l28,
  count(distinct d) filter (d >= as_of::date - 7) as l7,
  l7 / l28 as stickiness,
  avg((isodow(d) > 5)::int) as weekend_share
from ev group by all
