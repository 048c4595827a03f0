-- why: A ticket is in if it was opened on an earlier day and not closed on one.
{{ dataset(key="ticket_id", features=["customer_history"]) }}
SELECT t.ticket_id, t.customer_id, cal.as_of, cal.as_of - t.opened_on AS ticket_age_days
FROM {{ ref("tickets") }} t
JOIN {{ calendar("2024-01-15", "2024-04-29", "1 week") }} cal
    ON cal.as_of > t.opened_on
    AND cal.as_of <= COALESCE(t.closed_on, DATE '2999-01-01')
