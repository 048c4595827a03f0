-- why: Among recorded versions, it takes the latest that has taken effect.
{{ feature(entity="customer_id") }}
select customer_id, as_of, credit_limit as effective_limit, backdated_days
from (
    select
        s.customer_id,
        s.as_of,
        v.credit_limit,
        date_sub('day', v.effective_at, v.recorded_at) as backdated_days,
        rank() over (partition by s.customer_id, s.as_of order by v.effective_at desc, v.recorded_at desc) as rnk
    from {{ spine() }} s
    join {{ ref("credit_limits") }} v on v.customer_id = s.customer_id
    where v.recorded_at < s.as_of and v.effective_at <= s.as_of
) x
where rnk = 1
