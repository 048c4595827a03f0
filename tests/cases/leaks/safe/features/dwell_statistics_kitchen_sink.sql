-- why: Every statistic is over events loaded before as_of.
{{ feature(entity="customer_id") }}
with df as (
  select s.customer_id, s.as_of, e.event_id, e.event_type, e.seconds x, e.occurred_at ts
  from {{ spine() }} s left join {{ ref("events") }} e on s.customer_id=e.customer_id and s.as_of>e.loaded_at
), df2 as (
  select *,
    x-lag(x) over(partition by customer_id,as_of order by ts,event_id) dx,
    epoch(lead(ts) over(partition by customer_id,as_of order by ts,event_id))-epoch(ts) gap,
    percent_rank() over(partition by customer_id,as_of order by x) pr,
    row_number() over(partition by customer_id,as_of order by ts desc,event_id desc) rn
  from df
)
select customer_id, as_of,
{% for c in ["x", "dx", "gap"] %}{% for f in ["mean", "stddev", "min", "max", "median", "mad"] %}
  {{ f }}({{ c }}) {{ c }}_{{ f }},
{% endfor %}{% endfor %}
  max(pr) filter(rn=1) last_pr,
  sum(x*pow(0.9,rn))/sum(pow(0.9,rn)) x_ewm,
  ln(1+count(x)) log_n,
  sign(sum(dx))*cbrt(abs(sum(dx))) dx_root
from df2 group by 1,2
