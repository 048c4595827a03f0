-- How the customer has paid so far. Remove the bound on paid_date, and `featurestore lint` says what leaks.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    count(i.invoice_id) as resolved_invoices,
    avg((i.days_late > 0)::int) as late_rate,
    avg(i.days_late) filter (where i.paid_date >= s.as_of - interval {{ var("recent_days") }} day) as recent_delay
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.issue_date < s.as_of
    and i.paid_date < s.as_of
group by all
