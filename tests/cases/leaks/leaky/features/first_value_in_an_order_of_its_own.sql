-- why: The function's own order puts the last invoice first.
{{ feature(entity="customer_id") }}
with marked as (
    select *, first_value(amount order by issued_at desc) over (
        partition by customer_id order by issued_at rows between unbounded preceding and unbounded following
    ) as chosen
    from {{ ref("invoices") }}
)
select s.customer_id, s.as_of, max(m.chosen) as chosen
from {{ spine() }} as s
left join marked as m on m.customer_id = s.customer_id and m.issued_at < s.as_of
group by all
