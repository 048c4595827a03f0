-- why: Telling superseded versions apart splits the distinct rows by their future.
{{ feature(entity=[], event_time="recorded_at", known_at="recorded_at") }}
select recorded_at, count(*) over (order by recorded_at) as stamps_so_far
from (select distinct recorded_at from {{ ref("credit_limits") }})
