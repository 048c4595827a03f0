-- why: The LATERAL subquery is bounded before it is ordered and cut.
{{ feature(entity="customer_id") }}
select s.customer_id, s.as_of, avg(p.days_late) as lateness_of_last_three, max(p.amount) as largest_of_last_three
from {{ spine() }} s
left join lateral (
    select days_late, amount
    from {{ ref("invoices") }} i
    where i.customer_id = s.customer_id and i.paid_at < s.as_of
    order by i.paid_at desc, i.invoice_id desc
    limit 3
) p on true
group by 1, 2
