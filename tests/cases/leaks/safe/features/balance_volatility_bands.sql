-- why: The frame trails each snapshot, and the snapshot is at or before as_of.
{{ feature(entity="customer_id") }}
WITH bands AS (
  SELECT customer_id, snapshot_at, balance,
    AVG(balance) OVER w AS mu, STDDEV_SAMP(balance) OVER w AS sigma
  FROM {{ ref("balances") }}
  WINDOW w AS (PARTITION BY customer_id ORDER BY snapshot_at RANGE BETWEEN INTERVAL 28 DAYS PRECEDING AND CURRENT ROW)
)
SELECT s.customer_id, s.as_of, b.sigma / NULLIF(b.mu, 0) AS balance_cv, b.balance > b.mu + b.sigma AS above_band
FROM {{ spine() }} s
ASOF LEFT JOIN bands b ON s.customer_id = b.customer_id AND s.as_of >= b.snapshot_at
