-- why: The customer, the referrer and the referrer's outcomes each have their own bound.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    any_value(r.segment) as referrer_segment,
    bool_or(coalesce(r.churned_at < s.as_of, false)) as referrer_has_left,
    median(i.days_late) as referrer_median_lateness
from {{ spine() }} s
left join {{ ref("customers") }} c on c.customer_id = s.customer_id and c.created_at < s.as_of
left join {{ ref("customers") }} r on r.customer_id = c.referred_by and r.created_at < s.as_of
left join {{ ref("invoices") }} i on i.customer_id = r.customer_id and i.paid_at < s.as_of
group by s.customer_id, s.as_of
