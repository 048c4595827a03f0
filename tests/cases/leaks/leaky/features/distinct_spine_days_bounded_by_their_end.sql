-- why: The bound is the end of the spine row's day, which lies after as_of.
{{ feature(entity="customer_id") }}
with days as (select distinct customer_id, as_of::date as day from {{ spine() }}),
totals as (
    select d.customer_id, d.day, sum(i.amount) as billed
    from days d left join {{ ref("invoices") }} i on i.customer_id = d.customer_id and i.issued_at < d.day + 1
    group by all
)
select s.customer_id, s.as_of, t.billed
from {{ spine() }} s left join totals t on t.customer_id = s.customer_id and t.day = s.as_of::date
