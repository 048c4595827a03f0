-- why: Opening and closing receivables test payment at cutoffs no later than as_of.
{{ feature(entity="customer_id") }}
with periods as (
    select customer_id, as_of, as_of - interval 30 day as period_start from {{ spine() }}
),
totals as (
    select p.customer_id, p.as_of,
        sum(case when i.issued_at < p.period_start and (i.paid_at is null or i.paid_at >= p.period_start) then i.amount else 0 end) as opening,
        sum(case when i.issued_at >= p.period_start then i.amount else 0 end) as billed,
        sum(case when i.paid_at is null or i.paid_at >= p.as_of then i.amount else 0 end) as closing
    from periods as p
    left join {{ ref("invoices") }} as i on p.customer_id = i.customer_id and i.issued_at < p.as_of
    group by 1, 2
)
select *, (opening + billed - closing) / nullif(opening + billed, 0) as cei from totals
