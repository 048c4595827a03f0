-- why: Counts are computed for each distinct as_of from earlier requests, and joined back on it.
{{ feature(entity="customer_id", inputs=["channel"]) }}
with t as (select distinct as_of from {{ spine() }}),
cnt as (
  select t.as_of, r.channel, count(*) n, avg(r.requested_amount) m
  from t join {{ ref("requests") }} r on r.as_of<t.as_of and r.as_of>=t.as_of-interval 28 day
  group by 1,2
),
freq as (
  select *, n/sum(n) over(partition by as_of) f, dense_rank() over(partition by as_of order by n desc) rk from cnt
)
select s.*, f channel_freq, rk channel_rank, m channel_mean_amount
from {{ spine() }} s left join freq using(as_of,channel)
