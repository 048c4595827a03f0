-- why: The quantiles belong to one spine row's own history.
{{ feature(entity="customer_id") }}
with hist as (
    select s.customer_id, s.as_of, i.amount::double as amount
    from {{ spine() }} s
    join {{ ref("invoices") }} i on i.customer_id = s.customer_id and i.issued_at < s.as_of
),
fences as (
    select
        customer_id,
        as_of,
        quantile_cont(amount, 0.1) as lo,
        percentile_cont(0.9) within group (order by amount) as hi,
        mad(amount) as amount_mad
    from hist
    group by all
)
select customer_id, as_of, avg(least(greatest(amount, lo), hi)) as winsorised_mean, max(amount_mad) as amount_mad
from hist
join fences using (customer_id, as_of)
group by all
