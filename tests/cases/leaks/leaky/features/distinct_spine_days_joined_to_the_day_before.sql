-- why: Yesterday is among the days only if another spine row asks for it.
{{ feature(entity="customer_id") }}
with days as (select distinct customer_id, as_of::date as day from {{ spine() }})
select s.customer_id, s.as_of, d.day is not null as asked_yesterday
from {{ spine() }} s left join days d on d.customer_id = s.customer_id and d.day = s.as_of::date - 1
