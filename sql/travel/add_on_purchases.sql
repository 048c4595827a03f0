-- Add-ons, bought on any day from booking to departure. The key is composite: a booking has each at most once.
{{ source(key=["booking_id", "add_on"], event_time="purchase_date", facts=[]) }}
select * from {{ seed("add_on_purchases") }}
