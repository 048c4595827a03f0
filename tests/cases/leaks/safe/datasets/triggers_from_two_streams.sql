-- why: Each trigger fires a fixed delay after the fact that causes it was known.
{{ dataset(key="trigger_id") }}
WITH triggers AS (
  SELECT CONCAT('dispute-', invoice_id) AS trigger_id, customer_id, disputed_at AS fired_at, dispute_reason AS detail
  FROM {{ ref("invoices") }}
  WHERE disputed_at IS NOT NULL
  UNION ALL
  SELECT CONCAT('limit-', customer_id, '-', EPOCH_US(recorded_at)), customer_id, recorded_at, risk_grade
  FROM {{ ref("credit_limits") }}
  WHERE risk_grade = 'D'
)
SELECT t.* EXCLUDE (fired_at), t.fired_at + INTERVAL 15 MINUTE AS as_of, c.segment
FROM triggers AS t
LEFT JOIN {{ ref("customers") }} AS c ON c.customer_id = t.customer_id AND c.created_at <= t.fired_at
