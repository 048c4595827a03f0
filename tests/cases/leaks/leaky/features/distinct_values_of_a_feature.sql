-- why: Which rates there are depends on the other spine rows.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, count(r.late_rate) as rates_seen
from {{ spine() }} as s
cross join (select distinct late_rate from {{ ref("customer_history") }}) as r
group by all
