-- why: The import CTEs only rename, and each aggregate joins the spine under its own clock.
{{ feature(entity="customer_id") }}
with spine as (
    select * from {{ spine() }}
),
invoices as (
    select * from {{ ref("invoices") }}
),
renamed as (
    select
        invoice_id,
        customer_id,
        issued_at as billed_at,
        paid_at as collected_at,
        cast(amount * 100 as bigint) as amount_cents,
        lower(trim(payment_method)) as method
    from invoices
),
billed as (
    select spine.customer_id, spine.as_of, sum(renamed.amount_cents) as billed_cents
    from spine
    left join renamed
        on spine.customer_id = renamed.customer_id and renamed.billed_at < spine.as_of
    group by 1, 2
),
collected as (
    select
        spine.customer_id,
        spine.as_of,
        sum(renamed.amount_cents) as collected_cents,
        sum(case when renamed.method in ('card', 'transfer') then renamed.amount_cents else 0 end) as electronic_cents
    from spine
    left join renamed
        on spine.customer_id = renamed.customer_id and renamed.collected_at < spine.as_of
    group by 1, 2
),
final as (
    select
        spine.*,
        coalesce(billed.billed_cents, 0) - coalesce(collected.collected_cents, 0) as receivable_cents,
        round(collected.electronic_cents / nullif(collected.collected_cents, 0), 4) as electronic_share
    from spine
    left join billed using (customer_id, as_of)
    left join collected using (customer_id, as_of)
)
select * from final
