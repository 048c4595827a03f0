-- why: One future customer without a referrer turns NOT IN from true to NULL.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of,
    s.customer_id not in (select case when c.created_at < s.as_of then coalesce(c.referred_by, 0) end from {{ ref("customers") }} c) as never_referred
from {{ spine() }} s
