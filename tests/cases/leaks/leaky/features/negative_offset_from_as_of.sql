-- why: Subtracting a negative interval adds a day.
{{ feature(entity="customer_id") }}
{% set lag_days = -1 %}
select
    s.customer_id,
    s.as_of,
    sum(i.amount) as amount_until_yesterday
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.issued_at < s.as_of - interval '{{ lag_days }} days'
group by all
