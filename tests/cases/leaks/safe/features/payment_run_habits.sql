-- why: Payment runs are grouped by their own stamp, and read after it.
{{ feature(entity="customer_id") }}
with runs as (
  select customer_id, paid_at, count(*) n, sum(amount) total, sum(amount * days_late) weighted
  from {{ ref("invoices") }} where paid_at is not null group by 1, 2
)
select s.customer_id, s.as_of, avg(n) invoices_per_run, sum(weighted) / sum(total) weighted_days_late,
  avg((last_day(paid_at) - paid_at::date < 5)::int) month_end_share
from {{ spine() }} s left join runs r on r.customer_id = s.customer_id and r.paid_at < s.as_of
group by 1, 2
