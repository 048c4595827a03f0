-- why: Each snapshot is paired with a limit recorded before it.
{{ feature(entity="customer_id", event_time="snapshot_at", known_at="snapshot_at", ttl="30 days") }}
SELECT b.customer_id, b.snapshot_at, l.credit_limit - b.balance AS headroom, l.risk_grade AS grade_at_snapshot
FROM {{ ref("balances") }} b
ASOF LEFT JOIN {{ ref("credit_limits") }} l ON l.customer_id = b.customer_id AND l.recorded_at < b.snapshot_at
