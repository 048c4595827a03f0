-- why: It is arithmetic on a creation time before as_of.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of,
  date_sub('month', c.created_at, s.as_of) as tenure_months,
  date_diff('day', s.as_of, c.created_at + to_months((tenure_months + 1)::int)) as days_to_renewal,
  concat_ws('_', upper(left(c.segment, 3)), r.region_name) as cell,
  c.referred_by is not null as was_referred
from {{ spine() }} s
left join {{ ref("customers") }} c on c.customer_id = s.customer_id and c.created_at < s.as_of
left join {{ ref("regions") }} r on r.region_id = c.region_id
