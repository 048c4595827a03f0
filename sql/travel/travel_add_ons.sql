-- Which add-ons will this booking get? All five targets share one calendar.
-- History is frozen at the end of train, to test a model that is served from a table built once and never refreshed.
{{ dataset(
    key="booking_id",
    features=["traveller_value", "no_show_history", "add_on_history"],
    labels=["add_ons_bought"],
    splits={
        "train": ["2023-07-01", "2024-12-31"],
        "validation": ["2025-01-01", "2025-03-31"],
        "calibration": ["2025-04-01", "2025-06-30"],
        "test": ["2025-07-01", "2025-12-31"],
    },
    data_through="2025-12-31",
    history="frozen",
) }}
select
    booking_id,
    traveller_id,
    booked_at as as_of,
    departure_date,
    departure_date - booked_at::date as lead_days,
    route,
    party_size,
    fare
from {{ ref("bookings") }}
