-- why: The limit is the last recorded, and open invoices are those unpaid before as_of.
{{ feature(entity="customer_id", inputs=["requested_amount"]) }}
WITH drawn AS (
  SELECT s.customer_id, s.as_of, s.requested_amount, COALESCE(SUM(i.amount), 0) AS drawn
  FROM {{ spine() }} s
  LEFT JOIN {{ ref("invoices") }} i ON i.customer_id = s.customer_id AND i.issued_at < s.as_of
    AND COALESCE(i.paid_at, TIMESTAMP '9999-12-31') >= s.as_of
  GROUP BY 1, 2, 3
)
SELECT d.*,
  d.drawn + 0.75 * GREATEST(l.credit_limit - d.drawn, 0) AS ead,
  d.drawn + d.requested_amount > l.credit_limit AS would_breach
FROM drawn d
ASOF LEFT JOIN {{ ref("credit_limits") }} l ON l.customer_id = d.customer_id AND l.recorded_at < d.as_of
