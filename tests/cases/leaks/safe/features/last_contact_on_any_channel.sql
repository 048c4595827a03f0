-- why: Each stream has its own strict as-of join.
{{ feature(entity="customer_id") }}
with logins as (select distinct customer_id, loaded_at from {{ ref("events") }} where event_type = 'login'),
payments as (select distinct customer_id, paid_at from {{ ref("invoices") }} where paid_at is not null)
select s.customer_id, s.as_of,
  date_diff('day', greatest(l.loaded_at, p.paid_at, t.opened_on::timestamp), s.as_of) as days_quiet
from {{ spine() }} s
asof left join logins l on s.customer_id = l.customer_id and s.as_of > l.loaded_at
asof left join payments p on s.customer_id = p.customer_id and s.as_of > p.paid_at
asof left join {{ ref("tickets") }} t on s.customer_id = t.customer_id and s.as_of::date > t.opened_on
