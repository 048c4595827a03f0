-- why: The grade is the last one recorded before each date, for customers live then.
{{ dataset(key="customer_id", features=["customer_history"]) }}
WITH book AS (
  SELECT c.customer_id, k.as_of, c.segment
  FROM {{ calendar("2024-02-01", "2024-05-01", "1 month") }} k
  CROSS JOIN {{ ref("customers") }} c
  WHERE c.created_at < k.as_of AND COALESCE(c.churned_at, DATE '2999-12-31') >= k.as_of
)
SELECT b.*, l.risk_grade
FROM book b
ASOF LEFT JOIN {{ ref("credit_limits") }} l ON l.customer_id = b.customer_id AND l.recorded_at < b.as_of
WHERE l.risk_grade IN ('A', 'B', 'C')
