-- why: Another customer's row of the feature exists only because it was asked for.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of,
    exists (select 1 from {{ ref("customer_history") }} h where h.as_of = s.as_of and h.customer_id <> s.customer_id) as has_peer
from {{ spine() }} s
