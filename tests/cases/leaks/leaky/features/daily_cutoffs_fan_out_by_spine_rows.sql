-- why: The cutoffs are distinct by instant but joined by day, so other requests that day multiply the count.
{{ feature(entity="customer_id") }}
with cutoffs as (select distinct as_of from {{ spine() }}),
days as (select as_of::date as day from cutoffs),
totals as (
    select d.day, count(i.invoice_id) as n from days d left join {{ ref("invoices") }} i on i.issued_at < d.day group by 1
)
select s.customer_id, s.as_of, t.n
from {{ spine() }} s
left join totals t on t.day = s.as_of::date
