-- why: The event supplies as_of, the customer exists before it, and regions are static.
{{ dataset(key="event_id", features=["customer_history", "last_payment"]) }}
with orders as (
    select * from {{ ref("events") }} where event_type = 'order'
),
enriched as (
    select o.event_id, o.customer_id, o.loaded_at as as_of, o.seconds as checkout_seconds, c.segment, r.region_name
    from orders o
    left join {{ ref("customers") }} c on c.customer_id = o.customer_id and c.created_at < o.loaded_at
    left join {{ ref("regions") }} r on r.region_id = c.region_id
)
select * from enriched
