-- Flight bookings. The departure date lies in the future but is a fact, since it is chosen at booking.
-- Whether the traveller turned up is known only when the flight's records close, some days after it leaves.
{{ source(
    key="booking_id",
    event_time="booked_at",
    facts=["traveller_id", "departure_date", "route", "party_size", "fare"],
    outcomes={"closed_date": ["attendance"]},
) }}
select * from {{ seed("bookings") }}
