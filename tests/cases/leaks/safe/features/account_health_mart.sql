-- why: Every branch is bounded, and they meet on the spine's key and time.
{{ feature(entity="customer_id") }}
with spine as (select * from {{ spine() }}),
invoices as (select * from {{ ref("invoices") }}),
events as (select * from {{ ref("events") }}),
tickets as (select * from {{ ref("tickets") }}),
balances as (select * from {{ ref("balances") }}),

billing as (
    select spine.customer_id, spine.as_of, count(invoices.invoice_id) as invoices_30d
    from spine
    left join invoices on spine.customer_id = invoices.customer_id
        and invoices.issued_at between spine.as_of - interval 30 day and spine.as_of - interval 1 second
    group by 1, 2
),

usage as (
    select spine.customer_id, spine.as_of, sum(events.seconds) / 60 as minutes_30d
    from spine
    left join events on spine.customer_id = events.customer_id
        and events.loaded_at < spine.as_of and events.occurred_at >= spine.as_of - interval 30 day
    group by 1, 2
),

support as (
    select spine.customer_id, spine.as_of, count(tickets.ticket_id) as open_tickets
    from spine
    left join tickets on spine.customer_id = tickets.customer_id
        and tickets.opened_on < spine.as_of::date
        and (tickets.closed_on is null or tickets.closed_on >= spine.as_of::date)
    group by 1, 2
),

joined as (
    select spine.*, billing.invoices_30d, usage.minutes_30d, support.open_tickets, balances.balance
    from spine
    left join billing using (customer_id, as_of)
    left join usage using (customer_id, as_of)
    left join support using (customer_id, as_of)
    asof left join balances on spine.customer_id = balances.customer_id and spine.as_of >= balances.snapshot_at
),

final as (
    select * replace (coalesce(minutes_30d, 0) as minutes_30d),
        least(100, greatest(0, 50 + 5 * invoices_30d - 10 * open_tickets)) as health
    from joined
)

select * from final
