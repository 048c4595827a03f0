-- why: Onboarding events count only once loaded, for a customer who exists.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of,
  count(e.event_id) as onboarding_events,
  bool_or(e.event_type = 'order') as ordered_in_onboarding,
  s.as_of >= any_value(c.created_at) + interval 14 day as onboarding_over
from {{ spine() }} s
left join {{ ref("customers") }} c on c.customer_id = s.customer_id and c.created_at < s.as_of
left join {{ ref("events") }} e on e.customer_id = c.customer_id and e.loaded_at < s.as_of
  and e.occurred_at between c.created_at and c.created_at + interval 14 day
group by s.customer_id, s.as_of
