-- why: The request is visible at its own clock, and the customer only if created earlier.
{{ dataset(key="request_id", features=["customer_history"]) }}
select r.request_id, r.customer_id, r.as_of, r.requested_amount, coalesce(c.segment, 'prospect') as segment, g.region_name
from {{ ref("requests") }} r
left join {{ ref("customers") }} c on c.customer_id = r.customer_id and c.created_at < r.as_of
left join {{ ref("regions") }} g on g.region_id = c.region_id
where r.channel = 'web' and r.customer_id is not null
