-- why: Days past due stop at payment or maturity, whichever is first.
{{ label(entity="customer_id", horizon="45 days") }}
with performance as (
    select s.customer_id, s.as_of,
           max(date_diff('day', i.due_at, least(coalesce(i.paid_at, s.matures_at), s.matures_at))) as max_dpd
    from {{ spine() }} s
    left join {{ ref("invoices") }} i
           on i.customer_id = s.customer_id
          and i.issued_at <= s.matures_at
          and i.due_at between s.as_of and s.matures_at
    group by 1, 2
)
select customer_id, as_of, case when max_dpd >= 10 then 1 when max_dpd <= 3 then 0 end as is_bad
from performance
