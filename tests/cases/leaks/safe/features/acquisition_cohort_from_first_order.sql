-- why: A customer's first invoice is read only once it lies before as_of.
{{ feature(entity="customer_id") }}
with first_order as (
  select distinct on (customer_id) customer_id, issued_at as acquired_at, amount as first_amount
  from {{ ref("invoices") }}
  order by customer_id, issued_at, invoice_id
)
select s.customer_id, s.as_of,
  strftime(f.acquired_at, '%G-W%V') as cohort_week,
  year(f.acquired_at) || '-Q' || quarter(f.acquired_at) as cohort_quarter,
  date_sub('week', f.acquired_at, s.as_of) as weeks_since_acquired,
  date_part('month', age(s.as_of, f.acquired_at)) as months_since_acquired,
  f.first_amount
from {{ spine() }} s
left join first_order f on f.customer_id = s.customer_id and f.acquired_at < s.as_of
