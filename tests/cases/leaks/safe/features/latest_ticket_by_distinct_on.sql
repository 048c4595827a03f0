-- why: DISTINCT ON picks within a spine row, among tickets of earlier days.
{{ feature(entity="customer_id") }}
SELECT DISTINCT ON (s.customer_id, s.as_of)
    s.customer_id,
    s.as_of,
    t.priority AS latest_priority,
    CAST(s.as_of AS DATE) - t.opened_on AS days_since_ticket,
    DAYNAME(t.opened_on) AS latest_ticket_weekday
FROM {{ spine() }} s
LEFT JOIN {{ ref("tickets") }} t ON t.customer_id = s.customer_id AND t.opened_on < DATE_TRUNC('day', s.as_of)
ORDER BY s.customer_id, s.as_of, t.opened_on DESC, t.ticket_id DESC
