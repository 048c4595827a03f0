-- why: Only versions recorded before as_of are ranked.
{{ feature(entity="customer_id") }}
WITH grades(risk_grade, pd) AS (VALUES ('A', 0.005), ('B', 0.02), ('C', 0.06), ('D', 0.15))
SELECT s.customer_id, s.as_of,
  MAX(g.pd) AS worst_pd,
  ARG_MAX(g.pd, l.recorded_at) AS current_pd,
  STRING_AGG(l.risk_grade, '>' ORDER BY l.recorded_at, l.risk_grade) AS grade_path,
  COUNT(DISTINCT l.risk_grade) AS grades_held
FROM {{ spine() }} s
LEFT JOIN {{ ref("credit_limits") }} l ON l.customer_id = s.customer_id AND l.recorded_at < s.as_of
LEFT JOIN grades g ON g.risk_grade = l.risk_grade
GROUP BY 1, 2
