-- why: Both versions are the latest recorded by a time no later than maturity.
{{ label(entity="customer_id", matures_at="review_at") }}
WITH versions AS (
    SELECT s.customer_id, s.as_of, s.matures_at, l.risk_grade, l.recorded_at
    FROM {{ spine() }} s
    LEFT JOIN {{ ref("credit_limits") }} l ON l.customer_id = s.customer_id AND l.recorded_at <= s.matures_at
)
SELECT
    customer_id, as_of, matures_at,
    MAX_BY(risk_grade, recorded_at) > MAX_BY(IF(recorded_at < as_of, risk_grade, NULL), recorded_at) AS downgraded
FROM versions
GROUP BY 1, 2, 3
