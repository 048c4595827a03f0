-- why: Openings and closings enter the running total on their own days.
{{ feature(entity=[]) }}
WITH moves AS (
    SELECT opened_on AS day, 1 AS delta FROM {{ ref("tickets") }}
    UNION ALL
    SELECT closed_on, -1 FROM {{ ref("tickets") }} WHERE closed_on IS NOT NULL
), depth AS (
    SELECT day, SUM(SUM(delta)) OVER (ORDER BY day) AS queue_depth FROM moves GROUP BY day
)
SELECT sp.as_of, COALESCE(d.queue_depth, 0) AS queue_depth
  FROM {{ spine() }} sp
  ASOF LEFT JOIN depth d ON CAST(sp.as_of AS DATE) > d.day
