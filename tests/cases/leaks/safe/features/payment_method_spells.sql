-- why: Each spell starts at a past payment, and its end only selects the current one.
{{ feature(entity="customer_id") }}
with pays as (
  select customer_id, paid_at, payment_method,
    lag(payment_method) over w prev_method, lead(paid_at) over w next_paid_at
  from {{ ref("invoices") }} where paid_at is not null
  window w as (partition by customer_id order by paid_at, invoice_id)
)
select s.customer_id, s.as_of, p.payment_method current_method, p.payment_method is distinct from p.prev_method as just_switched
from {{ spine() }} s
left join pays p on p.customer_id = s.customer_id and s.as_of > p.paid_at and s.as_of <= coalesce(p.next_paid_at, s.as_of)
