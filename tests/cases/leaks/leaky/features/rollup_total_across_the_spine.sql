-- why: The rollup's total row, over every customer asked for, is joined back on as_of.
{{ feature(entity="customer_id") }}
with totals as (
    select s.as_of, s.customer_id, count(i.invoice_id) as n
    from {{ spine() }} s
    left join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.issued_at < s.as_of
    group by s.as_of, rollup (s.customer_id)
)
select s.customer_id, s.as_of, max(t.n) as n
from {{ spine() }} s
left join totals t on t.as_of = s.as_of and t.customer_id is null
group by all
