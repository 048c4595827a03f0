-- why: Whole days come from daily tiles that have ended, and today's part from raw rows before as_of.
{{ feature(entity="customer_id") }}
WITH anchors AS (
  SELECT customer_id, as_of, CAST(as_of AS DATE) AS ds FROM {{ spine() }}
),
tiles AS (
  SELECT customer_id, CAST(loaded_at AS DATE) AS ds, SUM(seconds) AS seconds FROM {{ ref("events") }} GROUP BY 1, 2
),
body AS (
  SELECT d.customer_id, d.ds, SUM(t.seconds) AS seconds
  FROM (SELECT DISTINCT customer_id, ds FROM anchors) AS d
  LEFT JOIN tiles AS t ON t.customer_id = d.customer_id AND t.ds BETWEEN d.ds - 7 AND d.ds - 1
  GROUP BY 1, 2
),
head AS (
  SELECT a.customer_id, a.as_of, SUM(e.seconds) AS seconds
  FROM anchors AS a
  LEFT JOIN {{ ref("events") }} AS e ON e.customer_id = a.customer_id AND e.loaded_at >= a.ds AND e.loaded_at < a.as_of
  GROUP BY 1, 2
)
SELECT a.customer_id, a.as_of, COALESCE(body.seconds, 0) + COALESCE(head.seconds, 0) AS dwell_7d
FROM anchors AS a
LEFT JOIN body ON body.customer_id = a.customer_id AND body.ds = a.ds
LEFT JOIN head ON head.customer_id = a.customer_id AND head.as_of = a.as_of
