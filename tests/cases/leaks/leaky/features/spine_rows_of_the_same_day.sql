-- why: The count for a day includes the other spine rows of that day.
{{ feature(entity="customer_id") }}
with days as (select customer_id, as_of::date as day, count(*) as asked from {{ spine() }} group by all)
select s.customer_id, s.as_of, d.asked
from {{ spine() }} s left join days d on d.customer_id = s.customer_id and d.day = s.as_of::date
