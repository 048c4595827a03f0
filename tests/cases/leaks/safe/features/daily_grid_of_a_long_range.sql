-- why: Each of the thirty days is over.
{{ feature(entity="customer_id") }}
with daily as (
    select s.customer_id, s.as_of, k, count(i.invoice_id) as invoices
    from {{ spine() }} as s
    cross join range(1, 31) as steps(k)
    left join {{ ref("invoices") }} as i on i.customer_id = s.customer_id and i.issued_at::date = s.as_of::date - k::int
    group by all
)
select customer_id, as_of, stddev(invoices) as daily_spread from daily group by all
