-- why: Snapshots are at or before as_of, and the limit was current then.
{{ feature(entity="customer_id") }}
WITH lim AS (
  SELECT s.customer_id, s.as_of, l.credit_limit
  FROM {{ spine() }} s
  LEFT JOIN {{ ref("credit_limits") }} l ON l.customer_id = s.customer_id AND l.recorded_at < s.as_of
  QUALIFY ROW_NUMBER() OVER (PARTITION BY s.customer_id, s.as_of ORDER BY l.recorded_at DESC) = 1
)
SELECT lim.customer_id, lim.as_of,
  MAX(b.balance / NULLIF(lim.credit_limit, 0)) AS peak_util,
  COUNT_IF(b.balance > 0.9 * lim.credit_limit) AS snapshots_near_limit
FROM lim
LEFT JOIN {{ ref("balances") }} b ON b.customer_id = lim.customer_id
  AND b.snapshot_at BETWEEN DATE_TRUNC('quarter', lim.as_of) AND lim.as_of
GROUP BY 1, 2
