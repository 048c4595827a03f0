-- why: An invoice counts only once its thirty-day performance window closed before as_of.
{{ feature(entity="customer_id") }}
with performance as (
    select customer_id, amount,
           issued_at + interval '30 days' as window_end,
           case when paid_at <= issued_at + interval '30 days' then 0 else 1 end as bad
    from {{ ref("invoices") }}
)
select s.customer_id, s.as_of,
       avg(p.bad) as seasoned_bad_rate,
       sum(p.bad * p.amount) / nullif(sum(p.amount), 0) as seasoned_loss_rate
from {{ spine() }} s
left join performance p on p.customer_id = s.customer_id and p.window_end < s.as_of
group by s.customer_id, s.as_of
