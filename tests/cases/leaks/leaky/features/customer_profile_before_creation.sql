-- why: The profile is read for customers that did not exist yet.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    c.segment as customer_segment
from {{ spine() }} as s
left join {{ ref("customers") }} as c on c.customer_id = s.customer_id
