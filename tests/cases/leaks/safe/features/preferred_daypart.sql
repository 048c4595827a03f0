-- why: Dayparts are counted over loaded events, with a tie-break.
{{ feature(entity="customer_id") }}
with parts as (
  select s.customer_id, s.as_of, ['night', 'morning', 'afternoon', 'evening'][hour(e.occurred_at) // 6 + 1] as daypart, count(*) n
  from {{ spine() }} s join {{ ref("events") }} e on e.customer_id = s.customer_id and e.loaded_at < s.as_of
  group by all
)
select distinct on (customer_id, as_of) customer_id, as_of, daypart,
  n / sum(n) over (partition by customer_id, as_of) as daypart_share
from parts order by customer_id, as_of, n desc, daypart
