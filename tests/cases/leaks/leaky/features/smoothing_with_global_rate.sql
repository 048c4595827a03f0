-- why: The prior is an average over all time.
{{ feature(entity="customer_id") }}
with prior as (
    select avg((days_late > 0)::int) as rate from {{ ref("invoices") }}
)

select
    s.customer_id,
    s.as_of,
    (count(*) filter (where i.days_late > 0) + 5 * prior.rate) / (count(i.invoice_id) + 5) as smoothed_late_rate
from {{ spine() }} as s
cross join prior
left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.paid_at < s.as_of
group by s.customer_id, s.as_of, prior.rate
