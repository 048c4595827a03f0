-- why: The rows are bounded, but their age is measured from the day of the build.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    date_diff('day', max(i.issued_at), current_date) as invoice_recency_days
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.issued_at < s.as_of
group by all
