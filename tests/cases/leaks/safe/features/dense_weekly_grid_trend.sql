-- why: The grid counts weeks back from as_of, so every cell ends by as_of.
{{ feature(entity="customer_id") }}
with grid as (
    select s.customer_id, s.as_of, w.k
    from {{ spine() }} s
    cross join generate_series(0, 7) as w(k)
),
cells as (
    select g.customer_id, g.as_of, g.k, count(i.invoice_id) as n
    from grid g
    left join {{ ref("invoices") }} i
        on i.customer_id = g.customer_id
        and i.issued_at < g.as_of
        and date_diff('second', i.issued_at, g.as_of) // 604800 = g.k
    group by all
)
select customer_id, as_of, -regr_slope(n, k) as weekly_trend, count_if(n = 0) as silent_weeks, var_samp(n) as weekly_variance
from cells
group by all
