-- Recency, frequency and spend. With frozen history as_of still moves, so after training ends
-- recency grows and the six-month count runs down to zero, as they would against a table that is not refreshed.
{{ feature(entity="traveller_id") }}
select
    s.traveller_id,
    s.as_of,
    date_diff('day', max(b.booked_at), s.as_of) as days_since_booking,
    count(b.booking_id) as earlier_bookings,
    coalesce(sum(b.fare), 0) as total_spend,
    count(b.booking_id) filter (where b.booked_at >= s.as_of - interval 6 month) as bookings_6m
from {{ spine() }} as s
left join {{ ref("bookings") }} as b
    on b.traveller_id = s.traveller_id
    and b.booked_at < s.as_of
-- DuckDB's `group by all` cannot take an expression that mixes as_of with an aggregate.
group by s.traveller_id, s.as_of
