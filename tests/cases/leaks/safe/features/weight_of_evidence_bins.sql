-- why: It only bins other features of the same spine row.
{{ feature(entity="customer_id") }}
SELECT s.customer_id, s.as_of,
  CASE WHEN h.late_rate IS NULL THEN 0.0 WHEN h.late_rate < 0.2 THEN 0.62 WHEN h.late_rate < 0.5 THEN 0.05 ELSE -0.71 END AS woe_late,
  CASE WHEN p.last_days_late > 7 THEN -0.4 ELSE 0.2 END AS woe_last,
  1 / (1 + EXP(2.1 + woe_late + woe_last)) AS pd_estimate
FROM {{ spine() }} s
LEFT JOIN {{ ref("customer_history") }} h ON h.customer_id = s.customer_id AND h.as_of = s.as_of
LEFT JOIN {{ ref("last_payment") }} p ON p.customer_id = h.customer_id AND p.as_of = h.as_of
