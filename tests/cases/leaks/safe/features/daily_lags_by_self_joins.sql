-- why: Each lag joins a whole day that ended before the day of as_of began.
{{ feature(entity="customer_id") }}
with d as (
  select customer_id, issued_at::date dt, sum(amount) amt from {{ ref("invoices") }} group by 1,2
), r as (
  select *, avg(amt) over(partition by customer_id order by dt rows 6 preceding) rmean7,
    max(amt) over(partition by customer_id order by dt) cummax
  from d
), base as (select *, as_of::date dt from {{ spine() }})
select base.customer_id, base.as_of,
{% for k in [1, 2, 3, 7, 14] %}
  coalesce(l{{ k }}.amt,0) amt_lag{{ k }}, l{{ k }}.rmean7 rmean7_lag{{ k }},
{% endfor %}
  l1.amt/l1.cummax lag1_of_peak
from base
{% for k in [1, 2, 3, 7, 14] %}
left join r l{{ k }} on l{{ k }}.customer_id=base.customer_id and l{{ k }}.dt+{{ k }}=base.dt
{% endfor %}
