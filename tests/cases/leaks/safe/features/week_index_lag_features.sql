-- why: Week numbers count whole weeks from a fixed day, and only earlier numbers are joined.
{{ feature(entity="customer_id") }}
with w as (
  select customer_id, floor(date_diff('day', date '2024-01-01', issued_at::date)/7)::int wk, count(*) n, sum(amount) amt
  from {{ ref("invoices") }} group by 1,2
), base as (
  select *, floor(date_diff('day', date '2024-01-01', as_of::date)/7)::int wk from {{ spine() }}
)
select b.customer_id, b.as_of, sum(w.n) n_4w, max(w.amt) peak_4w, sum(w.amt/(b.wk-w.wk)) decayed_4w
from base b left join w on w.customer_id=b.customer_id and w.wk between b.wk-4 and b.wk-1
group by 1,2
