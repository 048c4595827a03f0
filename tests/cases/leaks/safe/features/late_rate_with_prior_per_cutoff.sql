-- why: The prior is computed for each as_of from payments before it.
{{ feature(entity="customer_id") }}
with cutoffs as (select distinct as_of from {{ spine() }}),
prior as (
    select c.as_of, avg(case when i.days_late > 0 then 1.0 else 0.0 end) as prior_rate
    from cutoffs c
    join {{ ref("invoices") }} i on i.paid_at < c.as_of
    group by c.as_of
),
own as (
    select s.customer_id, s.as_of, count(i.paid_at) as n, count(*) filter (where i.days_late > 0) as k
    from {{ spine() }} s
    left join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.paid_at < s.as_of
    group by all
)
select own.customer_id, own.as_of, (k + 10 * prior_rate) / (n + 10) as shrunk_late_rate
from own
left join prior using (as_of)
