-- why: One block reads satisfaction for tickets that are opened but not yet closed.
{{ feature(entity="customer_id") }}
with spine as (select * from {{ spine() }}),
inv as (select * from {{ ref("invoices") }}),
tix as (select * from {{ ref("tickets") }}),
profile as (
    select s.*, c.segment, c.region_id, c.created_at
    from spine s
    left join {{ ref("customers") }} c on c.customer_id = s.customer_id and c.created_at < s.as_of
),
geo as (
    select p.*, r.region_name, r.tax_rate
    from profile p
    left join {{ ref("regions") }} r on r.region_id = p.region_id
),
billed as (
    select s.customer_id, s.as_of, count(inv.invoice_id) as n_billed, sum(inv.amount) as billed_total
    from spine s
    left join inv on inv.customer_id = s.customer_id and inv.issued_at < s.as_of
    group by 1, 2
),
collected as (
    select s.customer_id, s.as_of, sum(inv.amount) as collected_total
    from spine s
    left join inv on inv.customer_id = s.customer_id and inv.paid_at < s.as_of
    group by 1, 2
),
disputes as (
    select s.customer_id, s.as_of, count(inv.disputed_at) as n_disputes
    from spine s
    left join inv on inv.customer_id = s.customer_id and inv.disputed_at < s.as_of
    group by 1, 2
),
support as (
    select s.customer_id, s.as_of, count(tix.ticket_id) as n_tickets
    from spine s
    left join tix on tix.customer_id = s.customer_id and tix.opened_on < cast(s.as_of as date)
    group by 1, 2
),
happiness as (
    select s.customer_id, s.as_of, avg(tix.satisfaction) as csat
    from spine s
    left join tix on tix.customer_id = s.customer_id and tix.opened_on < cast(s.as_of as date)
    group by 1, 2
),
cash as (
    select s.customer_id, s.as_of, b.balance
    from spine s
    asof left join {{ ref("balances") }} b on b.customer_id = s.customer_id and s.as_of >= b.snapshot_at
),
joined as (
    select
        g.customer_id, g.as_of, g.segment, g.region_name,
        datediff('day', g.created_at, g.as_of) as tenure_days,
        b.n_billed,
        b.billed_total * (1 + g.tax_rate) as gross_billed,
        ifnull(c.collected_total, 0) / nullif(b.billed_total, 0) as collection_ratio,
        d.n_disputes, t.n_tickets, h.csat, k.balance
    from geo g
    left join billed b on b.customer_id = g.customer_id and b.as_of = g.as_of
    left join collected c on c.customer_id = g.customer_id and c.as_of = g.as_of
    left join disputes d on d.customer_id = g.customer_id and d.as_of = g.as_of
    left join support t on t.customer_id = g.customer_id and t.as_of = g.as_of
    left join happiness h on h.customer_id = g.customer_id and h.as_of = g.as_of
    left join cash k on k.customer_id = g.customer_id and k.as_of = g.as_of
),
final as (
    select *, n_tickets / greatest(tenure_days, 1) * 30 as tickets_per_month from joined
)
select * from final
