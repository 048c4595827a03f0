-- why: The day of a TIMESTAMP maturity is not over at matures_at.
{{ label(entity="customer_id", horizon="14 days") }}
SELECT s.customer_id, s.as_of, MAX(CASE WHEN t.priority = 1 THEN 1 ELSE 0 END) AS raises_urgent_ticket
FROM {{ spine() }} s
LEFT JOIN {{ ref("tickets") }} t
    ON t.customer_id = s.customer_id
    AND t.opened_on > CAST(s.as_of AS DATE)
    AND t.opened_on <= CAST(s.matures_at AS DATE)
GROUP BY 1, 2
