-- why: The series ends the day before as_of.
{{ feature(entity="customer_id") }}
with days as (
    select customer_id, as_of, unnest(generate_series(as_of::date - 7, as_of::date - 1, interval 1 day)) as day
    from {{ spine() }}
)
select d.customer_id, d.as_of, count(distinct i.issued_at::date) as days_billed
from days as d
left join {{ ref("invoices") }} as i on i.customer_id = d.customer_id and i.issued_at::date = d.day
group by all
