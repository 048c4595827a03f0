-- why: Full-frame windows are partitioned by the spine row, over events already loaded.
{{ feature(entity="customer_id") }}
SELECT DISTINCT
    s.customer_id,
    s.as_of,
    FIRST_VALUE(e.event_type) OVER w AS first_touch,
    LAST_VALUE(e.event_type) OVER w AS last_touch,
    NTH_VALUE(e.event_type, 2) OVER w AS second_touch,
    LAST_VALUE(e.seconds IGNORE NULLS) OVER w AS last_dwell,
    COUNT(e.event_id) OVER w AS touches
FROM {{ spine() }} s
LEFT JOIN {{ ref("events") }} e
    ON e.customer_id = s.customer_id
    AND e.loaded_at < s.as_of
    AND e.occurred_at >= DATE_ADD(s.as_of, INTERVAL (-30) DAY)
WINDOW w AS (
    PARTITION BY s.customer_id, s.as_of
    ORDER BY e.occurred_at, e.event_id
    ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
)
