-- why: A statement is stamped with the end of its month.
{{ feature(entity="customer_id", event_time="statement_month", known_at="closed_at", ttl="3 months") }}
with statements as (
    select customer_id, date_trunc('month', issued_at)::timestamp as statement_month,
        count(*) as statement_invoices, sum(amount) as statement_total
    from {{ ref("invoices") }}
    group by 1, 2
)

select *, statement_month + interval 1 month as closed_at from statements
