-- why: Payments are ranked within one spine row, and every later step joins on customer and as_of.
{{ feature(entity="customer_id") }}
with population as (select customer_id, as_of from {{ spine() }}),
payments as (select * exclude (disputed_at, dispute_reason) from {{ ref("invoices") }} where paid_at is not null),
seen as (
    select p.customer_id, p.as_of, y.invoice_id, y.paid_at, y.amount, y.paid_at > y.due_at as was_late
    from population p
    left join payments y on y.customer_id = p.customer_id and y.paid_at < p.as_of
    where y.invoice_id is not null
),
ordered as (
    select *, row_number() over (partition by customer_id, as_of order by paid_at desc, invoice_id desc) as nth from seen
),
first_miss as (select customer_id, as_of, min(nth) as nth from ordered where was_late group by all),
totals as (select customer_id, as_of, count(*) as n from ordered group by all),
newest as (select customer_id, as_of, amount from ordered where nth = 1),
second as (select customer_id, as_of, amount from ordered where nth = 2),
pair as (
    select coalesce(a.customer_id, b.customer_id) as customer_id, coalesce(a.as_of, b.as_of) as as_of, a.amount - b.amount as step
    from newest a
    full outer join second b on a.customer_id = b.customer_id and a.as_of = b.as_of
)
select p.customer_id, p.as_of, coalesce(m.nth - 1, t.n, 0) as on_time_streak, pair.step as payment_step
from population p
left join first_miss m on (m.customer_id, m.as_of) = (p.customer_id, p.as_of)
left join totals t on t.customer_id is not distinct from p.customer_id and t.as_of = p.as_of
left join pair on pair.customer_id = p.customer_id and pair.as_of = p.as_of
