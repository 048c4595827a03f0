-- why: Invoices are ranked within each spine row after the bound.
{{ feature(entity="customer_id") }}
with ranked as (
    select s.customer_id, s.as_of, date_diff('day', i.issued_at, i.due_at) as terms,
        row_number() over (partition by s.customer_id, s.as_of order by i.issued_at desc, i.invoice_id desc) as rn
    from {{ spine() }} as s
    left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at < s.as_of
)
select customer_id, as_of,
    max(case when rn = 1 then terms end) as current_terms,
    avg(case when rn between 2 and 6 then terms end) as usual_terms,
    current_terms - usual_terms as terms_extension
from ranked
group by customer_id, as_of
