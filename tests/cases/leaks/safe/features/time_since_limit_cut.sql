-- why: A cut compares a version with the one recorded before it.
{{ feature(entity="customer_id") }}
WITH cuts AS (
  SELECT customer_id, recorded_at, credit_limit,
    LAG(credit_limit) OVER (PARTITION BY customer_id ORDER BY recorded_at) AS old_limit
  FROM {{ ref("credit_limits") }}
  QUALIFY credit_limit < old_limit
)
SELECT s.customer_id, s.as_of,
  COALESCE(DATEDIFF('day', c.recorded_at, s.as_of), 999) AS days_since_cut,
  1 - c.credit_limit / c.old_limit AS cut_depth
FROM {{ spine() }} s
ASOF LEFT JOIN cuts c ON s.customer_id = c.customer_id AND s.as_of > c.recorded_at
