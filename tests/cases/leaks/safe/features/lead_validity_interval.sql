-- why: The next stamp is used only through the open-item idiom.
{{ feature(entity="customer_id") }}
with intervals as (
    select
        customer_id,
        risk_grade,
        recorded_at as valid_from,
        lead(recorded_at) over (partition by customer_id order by recorded_at) as valid_to
    from {{ ref("credit_limits") }}
)

select
    s.customer_id,
    s.as_of,
    v.risk_grade as valid_grade
from {{ spine() }} as s
left join intervals as v
    on v.customer_id = s.customer_id
    and v.valid_from < s.as_of
    and (v.valid_to is null or s.as_of <= v.valid_to)
