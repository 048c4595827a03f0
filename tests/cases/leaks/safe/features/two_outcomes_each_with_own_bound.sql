-- why: Each outcome is guarded by its own clock inside FILTER.
{{ feature(entity="customer_id") }}
select
    s.customer_id,
    s.as_of,
    avg(i.days_late) filter (where i.paid_at < s.as_of) as paid_mean_lateness,
    count(*) filter (where i.disputed_at < s.as_of and i.dispute_reason = 'price') as price_disputes
from {{ spine() }} as s
left join {{ ref("invoices") }} as i
    on i.customer_id = s.customer_id
    and i.issued_at < s.as_of
group by all
