-- why: A day's tickets are exported at three the next morning, with a running total of earlier days.
{{ feature(entity="customer_id", event_time="ds", known_at="exported_at", ttl="30 days") }}
WITH daily AS (
  SELECT customer_id, opened_on AS ds, COUNT(*) AS opened, MIN(priority) AS most_urgent
  FROM {{ ref("tickets") }}
  GROUP BY 1, 2
)
SELECT
  *,
  CAST(ds AS TIMESTAMP) + INTERVAL 27 HOUR AS exported_at,
  SUM(opened) OVER (PARTITION BY customer_id ORDER BY ds) AS opened_to_date
FROM daily
