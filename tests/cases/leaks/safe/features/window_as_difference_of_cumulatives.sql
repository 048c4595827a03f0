-- why: Both cumulative totals are read by strict ASOF joins at or before as_of.
{{ feature(entity="customer_id") }}
WITH params AS (
  SELECT INTERVAL 30 DAY AS lookback, INTERVAL 2 HOUR AS serving_lag
),
anchors AS (
  SELECT s.*, s.as_of - p.serving_lag AS window_end, s.as_of - p.serving_lag - p.lookback AS window_start
  FROM {{ spine() }} AS s
  CROSS JOIN params AS p
),
cumulative AS (
  SELECT customer_id, loaded_at, SUM(COUNT(*)) OVER (PARTITION BY customer_id ORDER BY loaded_at) AS n
  FROM {{ ref("events") }}
  GROUP BY customer_id, loaded_at
)
SELECT a.customer_id, a.as_of, COALESCE(hi.n, 0) - COALESCE(lo.n, 0) AS events_loaded_30d
FROM anchors AS a
ASOF LEFT JOIN cumulative AS hi ON a.customer_id = hi.customer_id AND a.window_end > hi.loaded_at
ASOF LEFT JOIN cumulative AS lo ON a.customer_id = lo.customer_id AND a.window_start > lo.loaded_at
