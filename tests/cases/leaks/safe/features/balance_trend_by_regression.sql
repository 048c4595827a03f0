-- why: Snapshots are known at their stamp, so BETWEEN may include as_of.
{{ feature(entity="customer_id") }}
SELECT
    s.customer_id,
    s.as_of,
    REGR_SLOPE(b.balance, EPOCH(b.snapshot_at - s.as_of) / 86400) AS balance_slope,
    STDDEV_SAMP(b.balance) / NULLIF(ABS(AVG(b.balance)), 0) AS balance_cv,
    MAX(b.balance) - MIN(b.balance) AS balance_range,
    BOOL_OR(b.balance < 0) AS was_overdrawn
FROM {{ spine() }} AS s
LEFT OUTER JOIN {{ ref("balances") }} AS b
    ON b.customer_id = s.customer_id
    AND b.snapshot_at BETWEEN s.as_of - INTERVAL 45 DAYS AND s.as_of
GROUP BY ALL
