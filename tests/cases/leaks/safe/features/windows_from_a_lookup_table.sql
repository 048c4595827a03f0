-- why: Each look-back length only moves the lower bound.
{{ feature(entity="customer_id") }}
with spans as (select unnest([7, 30, 60]) as days),
totals as (
    select s.customer_id, s.as_of, spans.days, sum(i.amount) / spans.days as daily_rate
    from {{ spine() }} s
    cross join spans
    left join {{ ref("invoices") }} i
        on i.customer_id = s.customer_id
        and i.issued_at >= s.as_of - spans.days * interval 1 day
        and i.issued_at < s.as_of
    group by s.customer_id, s.as_of, spans.days
)
select customer_id, as_of, max(daily_rate) as peak_daily_rate, first(days order by daily_rate desc nulls last, days) as peak_span
from totals
group by all
