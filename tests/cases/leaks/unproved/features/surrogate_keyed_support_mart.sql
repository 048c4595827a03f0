-- why: Tickets are bounded by whole days, and the hashed key is one-to-one with the spine row.
{{ feature(entity="customer_id") }}
with spine as (
    select
        md5(coalesce(cast(customer_id as varchar), '_null_') || '-' || coalesce(cast(as_of as varchar), '_null_')) as spine_key,
        customer_id,
        as_of
    from {{ spine() }}
),
tickets as (
    select * from {{ ref("tickets") }}
),
aggregated as (
    select spine.spine_key, count(tickets.ticket_id) as tickets_opened, min(tickets.priority) as top_priority
    from spine
    left join tickets
        on spine.customer_id = tickets.customer_id and tickets.opened_on < cast(spine.as_of as date)
    group by 1
),
final as (
    select spine.customer_id, spine.as_of, aggregated.tickets_opened, aggregated.top_priority
    from spine
    left join aggregated on spine.spine_key = aggregated.spine_key
)
select * from final
