-- why: The reused aliases resolve to a cutoff no later than as_of.
{{ feature(entity="customer_id") }}
with windows as (
    select customer_id, as_of, date_trunc('month', as_of) as month_start, month_start - interval 1 month as previous_start
    from {{ spine() }}
)

select
    w.customer_id,
    w.as_of,
    count(i.invoice_id) as previous_month_count,
    sum(i.amount) as previous_month_amount,
    previous_month_amount / nullif(previous_month_count, 0) as previous_month_mean
from windows as w
left join {{ ref("invoices") }} as i
    on i.customer_id = w.customer_id
    and i.issued_at >= w.previous_start
    and i.issued_at < w.month_start
group by w.customer_id, w.as_of
