-- why: Snapshots stop at maturity, and the limit is the one recorded before each.
{{ label(entity="customer_id", horizon="1 month") }}
WITH util AS (
  SELECT b.customer_id, b.snapshot_at, b.balance > l.credit_limit AS over_limit
  FROM {{ ref("balances") }} b
  ASOF LEFT JOIN {{ ref("credit_limits") }} l ON l.customer_id = b.customer_id AND l.recorded_at <= b.snapshot_at
)
SELECT s.customer_id, s.as_of, COALESCE(MAX(u.over_limit::INT), 0) AS breached
FROM {{ spine() }} s
LEFT JOIN util u ON u.customer_id = s.customer_id AND u.snapshot_at > s.as_of AND u.snapshot_at <= s.matures_at
GROUP BY 1, 2
