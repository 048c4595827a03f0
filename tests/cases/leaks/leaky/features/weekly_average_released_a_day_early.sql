-- why: The week is released at the start of its last day.
{{ feature(entity="customer_id") }}
WITH weekly AS (
    SELECT customer_id, DATE_TRUNC('week', issued_at) AS week_start, SUM(amount) AS spend
    FROM {{ ref("invoices") }}
    GROUP BY customer_id, DATE_TRUNC('week', issued_at)
),
smoothed AS (
    SELECT
        customer_id,
        week_start + INTERVAL 6 DAY AS available_at,
        AVG(spend) OVER (PARTITION BY customer_id ORDER BY week_start ROWS BETWEEN 3 PRECEDING AND CURRENT ROW) AS spend_ma4,
        spend - LAG(spend, 1, 0) OVER (PARTITION BY customer_id ORDER BY week_start) AS spend_wow
    FROM weekly
)
SELECT s.customer_id, s.as_of, w.spend_ma4, w.spend_wow
FROM {{ spine() }} s
ASOF LEFT JOIN smoothed w ON s.customer_id = w.customer_id AND s.as_of >= w.available_at
