-- why: A ticket's age stops at its closing or today, whichever is first, so a later closing is never seen.
{{ feature(entity="customer_id") }}
SELECT
    s.customer_id,
    s.as_of,
    s.as_of::DATE AS cutoff_day,
    SUM(DATEDIFF('day', t.opened_on, LEAST(COALESCE(t.closed_on, s.as_of::DATE), s.as_of::DATE))) AS ticket_days,
    COUNT_IF(t.ticket_id IS NOT NULL AND COALESCE(t.closed_on, DATE '2999-01-01') >= s.as_of::DATE) AS tickets_pending,
    LISTAGG(DISTINCT 'P' || t.priority, '|' ORDER BY 'P' || t.priority) AS priorities_seen
FROM {{ spine() }} s
LEFT JOIN {{ ref("tickets") }} t ON t.customer_id = s.customer_id AND t.opened_on < DATE_TRUNC('day', s.as_of)
GROUP BY ALL
